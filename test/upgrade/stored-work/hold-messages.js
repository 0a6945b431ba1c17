// Preloaded into the release, so that it dies with messages unhandled. It never finishes a message such as
// `call.changed` that names the tool `hold_call_changed`.
const { dirname, join } = require('node:path');

const dist = join(dirname(process.argv[1]), '../../..');
const { Handlers } = require(join(dist, 'libs/bus/src/receiving/handlers'));

const { invoke } = Handlers.prototype;
Handlers.prototype.invoke = function (route, body) {
  const tool = `"hold_${route.definition.subject.split('.').slice(-2).join('_')}"`;
  return JSON.stringify(body).includes(tool) ? new Promise(() => undefined) : invoke.call(this, route, body);
};

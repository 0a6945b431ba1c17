// Preloaded into today's build, it stands for the next release: one that adds fields to messages and to stored
// JSON, and adds indexes.
require('reflect-metadata');
const { join } = require('node:path');
const { Bus } = require('#bus');
const database = require('#database');

const EXTENDED = new Set(['context', 'caller', 'limits', 'scope', 'tool', 'target', 'outputs']);
const INDEXES = { orchestrator: 'conversations (tenant_id, id)', executor: 'calls (tenant_id, id)' };

const loaded = () => Object.values(require.cache).map((module) => module.exports);
const isPlainObject = (value) => value?.constructor === Object;

/** Adds a field to a message, and to the objects in it that have one of the names above. */
function extend(value, isExtended = true) {
  if (Array.isArray(value)) return value.map((item) => extend(item, false));
  if (!isPlainObject(value)) return value;
  const fields = Object.entries(value).map(([name, field]) => [name, extend(field, EXTENDED.has(name))]);
  return { ...Object.fromEntries(fields), ...(isExtended && { added_on_bus: 1 }) };
}

function extendSentMessages() {
  for (const [method, position] of Object.entries({ publish: 1, request: 1, broadcast: 2 })) {
    const original = Bus.prototype[method];
    Bus.prototype[method] = function (...args) {
      return original.apply(this, args.with(position, extend(args[position])));
    };
  }
}

/** The registry's replies are where a work context and a tool come from. */
function extendRegistryReplies() {
  const classes = loaded().flatMap((exported) => Object.entries(exported ?? {}));
  for (const [, { prototype }] of new Map(classes.filter(([name]) => name.endsWith('Controller')))) {
    for (const name of Object.getOwnPropertyNames(prototype)) {
      const original = prototype[name];
      const subject = String(Reflect.getMetadata('microservices:pattern', original));
      if (!/\.(authenticate|resolve)$/.test(subject)) continue;
      prototype[name] = async function (...args) {
        return extend(await original.apply(this, args));
      };
      for (const key of Reflect.getMetadataKeys(original)) {
        Reflect.defineMetadata(key, Reflect.getMetadata(key, original), prototype[name]);
      }
    }
  }
}

function extendStoredJson() {
  const { storedFormat } = database;
  const source = loaded().find(
    (exported) => exported !== database && exported?.storedFormat === storedFormat,
  );
  source.storedFormat = (...args) => {
    const format = storedFormat(...args);
    return { ...format, write: (value) => format.write({ ...value, added_in_store: 1 }) };
  };
}

const load = (service) => require(join(__dirname, '../../../dist/services', service, 'src'))[service];

function addIndexes() {
  for (const [service, definition] of Object.entries(INDEXES)) {
    load(service).database.migrations.push(
      class AddIndex9000000000000 {
        transaction = false;
        up = (runner) => database.createIndexConcurrently(runner, 'added_index', definition);
      },
    );
  }
}

extendStoredJson();
extendSentMessages();
load('registry');
extendRegistryReplies();
addIndexes();

// Uses a real Toolbus through grpcurl, which knows only what reflection tells it. It needs grpcurl.
const assert = require('node:assert/strict');
const { execFile } = require('node:child_process');
const { promisify } = require('node:util');
const { withEchoTenant } = require('./echo-tenant');

const SERVICE = 'toolbus.v1.ToolbusService';

withEchoTenant(async ({ grpcAddresses: [address] }, { apiKey }) => {
  const grpcurl = async (options, ...target) =>
    (await promisify(execFile)('grpcurl', ['-plaintext', ...options, address, ...target])).stdout;
  const invoke = (method, request) =>
    grpcurl(['-H', `authorization: Bearer ${apiKey}`, '-d', JSON.stringify(request)], `${SERVICE}/${method}`);

  assert.match(await grpcurl([], 'list'), new RegExp(SERVICE));
  assert.match(await grpcurl([], 'describe', 'toolbus.v1.CreateCallRequest'), /string arguments_json = 2;/);
  assert.match(await grpcurl([], 'grpc.health.v1.Health/Check'), /"SERVING"/);

  const exact = '{"z":1,"10":12345678901234567890}';
  const { call } = JSON.parse(await invoke('CreateCall', { tool: 'echo', arguments_json: exact }));
  assert.deepEqual([call.status, call.output_json], ['succeeded', exact]);
  const { data } = JSON.parse(await invoke('ListCalls', { limit: 1 }));
  assert.equal(data[0].id, call.id);

  const events = await invoke('StreamTurn', { agent: 'echoer', input: 'Hi' });
  assert.match(events, /"call.finished".*"turn.finished".*"output": "Echoed"/s);
  const { stored_file } = JSON.parse(
    await invoke('UploadFile', { media_type: 'image/png', data: 'iVBORw==', last: true }),
  );
  assert.match(await invoke('DownloadFile', { id: stored_file.id }), /"data": "iVBORw=="/);
  await assert.rejects(invoke('CreateCall', { tool: 'nothing' }), /NotFound.*"code": "not_found"/s);
  console.log('grpcurl listed, described, called, streamed, moved a file and read an error.');
});

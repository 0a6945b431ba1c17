// Writes the proto, the Go client, the AsyncAPI document and the NATS accounts from libs/contracts.
const { writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { parseArgs } = require('node:util');
const { bootstrap } = require('./bootstrap');
const { ROOT, run, say } = require('./bootstrap/project');

const { values: options } = parseArgs({ options: { 'allow-breaking': { type: 'boolean' } } });

bootstrap().then(() => {
  const { generatedFiles } = require('../dist/services/gateway/src/apis/rpc/generated-files');
  const { files, goStamp, breaks } = generatedFiles();
  if (breaks.length > 0 && !options['allow-breaking']) {
    say(`This would break gRPC clients:\n${breaks.map((line) => `  - ${line}\n`).join('')}`);
    say('Undo that in libs/contracts. If no release had it, run `npm run generate -- --allow-breaking`.');
    process.exit(1);
  }
  for (const [path, text] of Object.entries(files)) writeFileSync(join(ROOT, path), text);
  const buf = require.resolve('@bufbuild/buf/bin/buf');
  const args = [buf, 'generate', 'proto', '--template', 'proto/buf.gen.yaml'];
  run(process.execPath, args, 'Could not generate the Go client, which needs Go on the PATH.');
  writeFileSync(join(ROOT, goStamp.path), goStamp.text);
});

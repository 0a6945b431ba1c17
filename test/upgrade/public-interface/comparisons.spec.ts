import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SETTINGS } from '#config';
import { PROJECT_ROOT, temporaryDirectory } from '#testing';
import { asyncApiBreaks, openApiBreaks } from './api-documents';
import { commandLine, protoBreaks, pythonExports, removed, settingBreaks, typeScriptExports } from './names';

function changed<T>(value: T, change: (copy: any) => unknown): T {
  const copy = JSON.parse(JSON.stringify(value));
  change(copy);
  return copy;
}

function folderWith(files: Record<string, string>): string {
  const { path } = temporaryDirectory();
  for (const [name, text] of Object.entries(files)) writeFileSync(join(path, name), text);
  return path;
}

/** A copy of one of the project's folders, with one replacement in one file. */
function editedCopy(folder: string, file: string, from: string | RegExp, to: string): string {
  const copy = folderWith({});
  cpSync(join(PROJECT_ROOT, folder), copy, { recursive: true });
  writeFileSync(join(copy, file), readFileSync(join(copy, file), 'utf8').replace(from, to));
  return copy;
}

describe('OpenAPI', () => {
  const content = (name: string) => ({
    content: { json: { schema: { $ref: `#/components/schemas/${name}` } } },
  });
  const document = {
    paths: {
      '/notes': {
        post: {
          operationId: 'notes.create',
          parameters: [{ in: 'query', name: 'limit', schema: { type: 'integer', maximum: 200 } }],
          requestBody: content('Input'),
          responses: { 200: content('Note') },
        },
      },
    },
    components: {
      schemas: {
        Input: {
          properties: { mode: { enum: ['a', 'b'] }, to: { anyOf: [{ type: 'string' }, { type: 'array' }] } },
        },
        Note: {
          required: ['id'],
          properties: { id: { type: 'string' }, replies: { items: { $ref: '#/components/schemas/Note' } } },
        },
      },
    },
  };
  const breaksAfter = (change: (parts: any) => unknown) =>
    openApiBreaks(
      document,
      changed(document, ({ paths, components }) =>
        change({ paths, ...paths['/notes'], ...components.schemas }),
      ),
    );

  test.each<[string, (parts: any) => unknown]>([
    ['/notes is gone', ({ paths }) => delete paths['/notes']],
    ['post has another operationId', ({ post }) => (post.operationId = 'other')],
    ['query.limit is gone', ({ post }) => post.parameters.pop()],
    ['query.limit has another maximum', ({ post }) => (post.parameters[0].schema.maximum = 100)],
    ['now requires query.limit', ({ post }) => (post.parameters[0].required = true)],
    ['200 is gone', ({ post }) => delete post.responses[200]],
    ['now requires mode', ({ Input }) => (Input.required = ['mode'])],
    ['mode has lost the value b', ({ Input }) => Input.properties.mode.enum.pop()],
    ['to has another type', ({ Input }) => Input.properties.to.anyOf.pop()],
    ['replies is gone', ({ Note }) => delete Note.properties.replies],
    ['may now lack id', ({ Note }) => delete Note.required],
    ['id has another type', ({ Note }) => (Note.properties.id.type = 'integer')],
    [
      'id can now be null',
      ({ Note }) => (Note.properties.id = { anyOf: [{ type: 'string' }, { type: 'null' }] }),
    ],
  ])('reports that %s', (message, change) => {
    expect(breaksAfter(change)).toEqual([expect.stringContaining(message)]);
  });

  test('allows additions', () => {
    const breaks = breaksAfter(({ paths, post, Input, Note }) => {
      paths['/more'] = {};
      post.parameters[0].schema.maximum = 500;
      Input.properties.mode.enum.push('c');
      Input.properties.more = Note.properties.more = { type: 'string' };
      Note.required.push('more');
    });
    expect(breaks).toEqual([]);
  });
});

test('a NATS subject that is removed or moved, or loses a field, is reported', () => {
  const document = JSON.parse(readFileSync(join(PROJECT_ROOT, 'docs/asyncapi.json'), 'utf8'));
  const after = changed(document, ({ channels }) => {
    delete channels['account.get'];
    channels['calls.get'].address += '.v2';
    delete channels['turns.create'].messages.request.payload.properties.input;
  });
  expect(asyncApiBreaks(document, after)).toEqual([
    'account.get is gone',
    'calls.get has another subject',
    'turns.create request payload input is gone',
  ]);
});

test('a renumbered proto field is reported', () => {
  const after = editedCopy('proto', 'toolbus/v1/toolbus.proto', / = 1;/, ' = 999;');
  expect(protoBreaks(join(PROJECT_ROOT, 'proto'), after)).toEqual([expect.stringContaining('was deleted')]);
});

test('a TypeScript type, member or value that is removed is reported', () => {
  const exportsOf = (types: string, code: string) =>
    typeScriptExports(join(folderWith({ 'index.d.ts': types, 'index.js': code }), 'index.d.ts'));
  const before = exportsOf(
    'export interface Options {} export declare class Client { private socket; open(): void }',
    'exports.Client = class {};',
  );
  expect(removed(before, exportsOf('export interface Client {}', ''))).toEqual([
    'Options is gone',
    'Client.open is gone',
    'the value Client is gone',
  ]);
});

test.each([
  ['__init__.py', '    "verify_webhook",\n', '', 'verify_webhook is gone'],
  ['client.py', 'def serve(', 'def run(', 'Toolbus.serve is gone'],
  ['client.py', 'patience: float = 30', 'timeout: float = 30', 'connect(patience) is gone'],
])("a change to Python's %s is reported: %s", (file, from, to, message) => {
  const folder = 'clients/python/src/toolbus';
  const before = pythonExports(join(PROJECT_ROOT, folder));
  expect(removed(before, pythonExports(editedCopy(folder, file, from, to)))).toContain(message);
});

test('a command or flag that is removed, or a new required argument, is reported', () => {
  const namesOf = (commands: string) => {
    const text = `const { program } = require(${JSON.stringify(require.resolve('commander'))});
      const calls = program.command('calls'); ${commands}; program.parse();`;
    return commandLine(join(folderWith({ 'main.js': text }), 'main.js'));
  };
  const before = namesOf(
    "calls.command('list').option('-s, --status <status>', 'text'); calls.command('show')",
  );
  expect(
    removed(before, namesOf("calls.command('list <tool>').option('--status <status>', 'text')")),
  ).toEqual([
    'toolbus calls list: 0 required arguments is gone',
    'toolbus calls list -s <value> is gone',
    'toolbus calls show is gone',
    'toolbus calls show: 0 required arguments is gone',
    'toolbus calls show -h is gone',
    'toolbus calls show --help is gone',
  ]);
});

test('a setting that is removed, has another default or becomes required is reported', () => {
  const { host, ...kept } = SETTINGS;
  const after = {
    ...kept,
    port: { ...SETTINGS.port, fallback: 80 },
    optional: { variable: 'TOOLBUS_OPTIONAL' },
    required: { variable: 'TOOLBUS_REQUIRED', requiredBy: ['gateway'] },
  };
  expect(settingBreaks(SETTINGS, after)).toEqual([
    `${host.variable} is gone`,
    'TOOLBUS_PORT has another default',
    'TOOLBUS_REQUIRED is now required by gateway',
  ]);
});

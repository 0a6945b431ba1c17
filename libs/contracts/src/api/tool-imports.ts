import { type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../limits';
import { defineOperation } from '../operation';
import { AnyObject, Choice, Closed, MapOf, Nullable, Page, PageQuery, Timestamp, UserId } from '../shapes';
import { Failure } from './calls';
import { Version } from './definition-operations';
import { Credential, Headers, WebhookTarget } from './targets';
import { overridableToolFields, toolFields } from './tools';

export const ImportName = Type.String({
  pattern: '^[A-Za-z0-9_-]{1,64}$',
  description: '1 to 64 of letters, digits, "_" and "-"',
});

const Url = WebhookTarget.properties.url;
const Pattern = Type.String({ minLength: 1, maxLength: 512 });
const Patterns = Type.Optional(
  Type.Array(Pattern, {
    maxItems: LIMITS.importOperations,
    description: 'Each is an id, "GET /path" or "tag:name". "*" stands for any text',
  }),
);

const { once, idempotent, background, timeout_ms, retry, tags } = toolFields;

export const ImportRule = Closed({
  match: Type.Union([Pattern, Type.Array(Pattern, { minItems: 1, maxItems: LIMITS.importOperations })], {
    description: 'A pattern as in `include`, or a list of which any may match',
  }),
  ...overridableToolFields,
  once,
  idempotent,
  background,
  timeout_ms,
  retry,
  tags,
});
export type ImportRule = Static<typeof ImportRule>;

const sharedSettings = {
  prefix: Type.Optional(
    Type.String({
      pattern: '^[A-Za-z0-9_.-]{0,65}$',
      description: 'At most 65 of letters, digits, "_", "-" and "."',
    }),
  ),
  include: Patterns,
  exclude: Patterns,
  rules: Type.Optional(Type.Array(ImportRule, { maxItems: 256 })),
  api_key: Type.Optional(Credential),
  headers: Type.Optional(Headers),
};

export const OpenApiSettings = Closed({
  url: Type.Optional(Url),
  document_headers: Type.Optional(Headers),
  base_url: Type.Optional(Url),
  security: Type.Optional(MapOf(Nullable(Credential), { maxProperties: 64 })),
  ...sharedSettings,
});
export type OpenApiSettings = Static<typeof OpenApiSettings>;

export const McpSettings = Closed({ url: Url, ...sharedSettings });
export type McpSettings = Static<typeof McpSettings>;

const document = Type.Optional(Type.Union([Type.String({ description: 'JSON or YAML' }), AnyObject]));
const dry_run = Type.Optional(Type.Boolean({ default: false }));
const user = Type.Optional(
  Type.String({
    ...UserId,
    description: '1 to 200 printable characters: the user whose connection reads the source this time',
  }),
);

export const ToolImport = Type.Object(
  {
    name: ImportName,
    type: Choice(['openapi', 'mcp']),
    settings: AnyObject,
    tools: Type.Array(Type.String(), { description: 'The tools that it owns' }),
    refreshed_at: Timestamp,
  },
  { title: 'ToolImport' },
);
export type ToolImport = Static<typeof ToolImport>;

const operationFields = {
  operation: Type.String({ description: '"GET /path", or the name of the tool on an MCP server' }),
  id: Type.String(),
  tags: Type.Array(Type.String()),
};

export const ImportedTool = Type.Object(
  {
    name: Type.String(),
    ...operationFields,
    action: Choice(['created', 'updated', 'unchanged']),
    version: Type.Optional(Version),
    notes: Type.Array(Type.String(), {
      description: 'What was left out, and edits that were kept over a change',
    }),
    definition: Type.Optional(AnyObject),
    rules: Type.Optional(
      Type.Array(Type.Integer(), { description: 'The indexes of the rules that match it' }),
    ),
  },
  { title: 'ImportedTool' },
);
export type ImportedTool = Static<typeof ImportedTool>;

export const ToolImportReport = Type.Object(
  {
    name: ImportName,
    dry_run: Type.Boolean(),
    tools: Type.Array(ImportedTool),
    skipped: Type.Array(Type.Object({ ...operationFields, reason: Type.String() })),
    not_chosen: Type.Integer({ description: 'How many operations `include` and `exclude` leave out' }),
    gone: Type.Array(Type.Object({ name: Type.String(), operation: Type.String() })),
    missing_secrets: Type.Array(Type.String()),
    refusal: Type.Optional(Failure),
    notes: Type.Array(Type.String(), {
      description: 'About the whole import, such as a rule that matches nothing',
    }),
  },
  { title: 'ToolImportReport' },
);
export type ToolImportReport = Static<typeof ToolImportReport>;

const importing = {
  method: 'POST',
  owner: 'registry',
  access: ['define'],
  timeoutMs: 10 * 60_000,
  response: ToolImportReport,
} as const;
const reading = { method: 'GET', owner: 'registry', access: ['define', 'read'] } as const;
const named = { path: '/v1/imports/{name}', params: Closed({ name: ImportName }) };

export const ImportOpenApi = defineOperation({
  ...importing,
  id: 'imports.openapi',
  summary: "Save an OpenAPI document's operations as tools, whole or not at all",
  path: '/v1/imports/openapi',
  body: Closed({ name: ImportName, document, ...OpenApiSettings.properties, dry_run, user }),
});

export const ImportMcp = defineOperation({
  ...importing,
  id: 'imports.mcp',
  summary: "Save an MCP server's tools, whole or not at all",
  path: '/v1/imports/mcp',
  body: Closed({ name: ImportName, ...McpSettings.properties, dry_run, user }),
});

export const RefreshImport = defineOperation({
  ...importing,
  ...named,
  id: 'imports.refresh',
  summary: 'Read the source again, and make new versions of the tools that have changed',
  path: `${named.path}/refresh`,
  body: Closed({ document, dry_run, user }),
});

export const ListImports = defineOperation({
  ...reading,
  id: 'imports.list',
  summary: 'List imports by name',
  path: '/v1/imports',
  query: PageQuery,
  response: Page(ToolImport),
});

export const GetImport = defineOperation({
  ...reading,
  ...named,
  id: 'imports.get',
  summary: "Read an import's settings and the names of its tools",
  response: ToolImport,
});

export const DeleteImport = defineOperation({
  ...named,
  id: 'imports.delete',
  summary: 'Forget an import. Its tools stay',
  method: 'DELETE',
  owner: 'registry',
  access: ['define'],
  statuses: [204],
});

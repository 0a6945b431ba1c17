import { type Static, Type } from '@sinclair/typebox';
import { defineOperation } from '../operation';
import { AnyJson, AnyObject, Choice, Closed, MapOf, ModelName, Name, Nullable } from '../shapes';
import { Version } from './definition-operations';
import { ImportName } from './tool-imports';

export const BUNDLE_FORMAT = 1;

const Definitions = Type.Optional(
  Type.Array(AnyObject, {
    description:
      'Each is the body of its PUT with a `name`. A name that comes again has a `version` each time',
  }),
);

const BundledTool = Closed({
  name: Name,
  operation: Type.String(),
  /** Of each field, as the import generated it. */
  digests: MapOf(Type.String({ maxLength: 64 }), { maxProperties: 64 }),
  /** The generated fields that the tool no longer has as they were. */
  original: Type.Optional(AnyObject),
});
export type BundledTool = Static<typeof BundledTool>;

export const BundledImport = Closed({
  name: ImportName,
  type: Choice(['openapi', 'mcp']),
  settings: AnyObject,
  /** The servers to which a refresh may send calls. */
  origins: Type.Optional(Type.Array(Type.String())),
  tools: Type.Optional(Type.Array(BundledTool)),
});
export type BundledImport = Static<typeof BundledImport>;

// Open, so that a bundle in a later format is refused for its format and not for a field.
export const Bundle = Type.Object(
  {
    format: Type.Integer({ description: `The version of the bundle's format: ${BUNDLE_FORMAT}` }),
    connectors: Definitions,
    models: Definitions,
    tools: Definitions,
    agents: Definitions,
    workflows: Definitions,
    phone_lines: Definitions,
    suites: Definitions,
    schedules: Definitions,
    imports: Type.Optional(
      Type.Array(AnyObject, {
        description:
          'Each has a `name`, `type` and `settings`, and the `origins` and `tools` that an export gives',
      }),
    ),
    tool_search: Type.Optional(
      Closed({ embedding_model: Type.Optional(Nullable(ModelName)) }, { title: 'BundledToolSearch' }),
    ),
  },
  { title: 'Bundle' },
);
export type Bundle = Static<typeof Bundle>;

export const Difference = Type.Object(
  { field: Type.String(), before: Type.Optional(AnyJson), after: Type.Optional(AnyJson) },
  { title: 'Difference' },
);
export type Difference = Static<typeof Difference>;

export const DefinitionChange = Type.Object(
  {
    kind: Type.String(),
    name: Type.String(),
    action: Choice(['created', 'updated', 'unchanged']),
    version: Type.Integer({ ...Version, minimum: 0, description: '0 for what has no versions' }),
    draft: Type.Optional(Type.Boolean({ description: 'That version does not serve' })),
    differences: Type.Array(Difference, {
      description: 'Of an update, from the version that served before it',
    }),
  },
  { title: 'DefinitionChange' },
);
export type DefinitionChange = Static<typeof DefinitionChange>;

export const ImportReport = Type.Object(
  {
    dry_run: Type.Boolean(),
    changes: Type.Array(DefinitionChange),
    missing_secrets: Type.Array(Type.String(), { description: 'Work that needs one fails until it is set' }),
    notes: Type.Optional(Type.Array(Type.String())),
  },
  { title: 'ImportReport' },
);
export type ImportReport = Static<typeof ImportReport>;

export const ExportBundle = defineOperation({
  id: 'bundles.export',
  summary: 'Give every definition, and the older versions that are pinned, without secrets',
  method: 'GET',
  path: '/v1/export',
  owner: 'registry',
  access: ['define', 'read'],
  response: Bundle,
  // It may first wait a minute for other exports.
  timeoutMs: 2 * 60_000,
});

export const ImportBundle = defineOperation({
  id: 'bundles.import',
  summary: 'Save all the definitions of a bundle, or none',
  method: 'POST',
  path: '/v1/import',
  owner: 'registry',
  access: ['define'],
  timeoutMs: 10 * 60_000,
  body: Closed({
    bundle: Bundle,
    dry_run: Type.Optional(Type.Boolean({ default: false })),
    draft: Type.Optional(Type.Boolean({ default: false, description: 'Save its agents as drafts' })),
  }),
  response: ImportReport,
});

import { type Static, Type } from '@sinclair/typebox';
import { defineOperation } from '../operation';
import { AnyObject, Closed, ModelName, Name } from '../shapes';
import { ImportReport } from './bundles';

export const RetellImportInput = Closed({
  agent: Name,
  model: ModelName,
  llm: Type.Unsafe<Static<typeof AnyObject>>({
    type: 'object',
    description: "A Retell LLM configuration, or an agent exported from Retell's dashboard",
  }),
  retell_api_key: Type.Optional(
    Type.String({ minLength: 1, maxLength: 16_384, description: 'Signs requests with `X-Retell-Signature`' }),
  ),
  retell_agent_id: Type.Optional(Type.String({ maxLength: 256, description: 'Sent as `call.agent_id`' })),
  time_zone: Type.Optional(Type.String({ maxLength: 64, description: 'An IANA name' })),
  tool_prefix: Type.Optional(
    Type.String({ pattern: '^[A-Za-z0-9_-]{1,32}$', description: '1 to 32 of letters, digits, "_" and "-"' }),
  ),
  phone_line: Type.Optional(
    Type.Unsafe<Static<typeof AnyObject>>({
      type: 'object',
      description:
        "A phone line to save for the agent, with Retell's settings for silence: the body of its PUT, with a `name`",
    }),
  ),
  replace: Type.Optional(Type.Boolean({ description: 'Allow new versions of definitions that exist' })),
  dry_run: Type.Optional(Type.Boolean()),
});
export type RetellImportInput = Static<typeof RetellImportInput>;

export const ImportNote = Type.Object({ path: Type.String(), reason: Type.String() });
export type ImportNote = Static<typeof ImportNote>;

export const ImportRetell = defineOperation({
  id: 'imports.retell',
  summary: 'Save a Retell LLM configuration as an agent and its tools, whole or not at all',
  method: 'POST',
  path: '/v1/imports/retell',
  owner: 'registry',
  access: ['define'],
  body: RetellImportInput,
  response: Type.Object(
    {
      ...ImportReport.properties,
      agent: AnyObject,
      tools: Type.Array(AnyObject),
      phone_line: Type.Optional(AnyObject),
      not_carried_over: Type.Array(ImportNote),
    },
    { title: 'RetellImport' },
  ),
});

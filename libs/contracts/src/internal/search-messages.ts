import { Type } from '@sinclair/typebox';
import { defineRequest } from '../messaging';
import { Count, Id, Name } from '../shapes';
import { EffectiveTool } from './registry-messages';

/**
 * Of the tools that an agent reaches by search, in general and in `state`. Each has the agent's overrides, and
 * `examples` with nothing hidden.
 */
export const FindAgentTools = defineRequest(
  'registry',
  'tools.find',
  Type.Object({
    tenant_id: Id,
    agent: Name,
    /** It may be a draft. Default: the serving one, as also when this one has been deleted. */
    agent_version: Type.Optional(Type.Integer()),
    state: Type.Optional(Name),
    /** Those that were found before. */
    names: Type.Optional(Type.Array(Type.String())),
    search: Type.Optional(
      Type.Object({
        query: Type.String(),
        limit: Count,
        /** A key's list of tools, as names with `*`. Others are not ranked. */
        only: Type.Optional(Type.Array(Type.String())),
      }),
    ),
  }),
  Type.Object({
    /** In the order of `names`, without those that the agent no longer reaches. */
    named: Type.Array(EffectiveTool),
    /** The best first. Some may be among `named` too. */
    ranked: Type.Array(Type.Object({ tool: EffectiveTool, score: Type.Number() })),
  }),
  { batched: true },
);

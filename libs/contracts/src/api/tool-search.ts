import { type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../limits';
import { defineOperation } from '../operation';
import { Closed, Count, Ignored, ModelName, Name, Nullable } from '../shapes';

/** The tool with which a model finds others. */
export const SEARCH_TOOL_NAME = 'search_tools';

export const ToolMatch = Type.Object(
  { name: Name, description: Type.String(), score: Type.Number() },
  { title: 'ToolMatch' },
);
export type ToolMatch = Static<typeof ToolMatch>;

export const SearchTools = defineOperation({
  id: 'tool_search.run',
  summary: 'Rank tools by how well they fit a text, as an agent does',
  method: 'POST',
  path: '/v1/tool-search',
  owner: 'registry',
  access: ['run', 'define', 'read'],
  body: Closed({
    query: Type.String(),
    agent: Type.Optional(Name),
    limit: Type.Optional(Type.Integer({ minimum: 1, maximum: LIMITS.pageSize, default: 10 })),
  }),
  response: Type.Object({ data: Type.Array(ToolMatch) }, { title: 'ToolMatches' }),
});

export const ToolSearchSettings = Type.Object(
  {
    embedding_model: Nullable(Type.String()),
    embeddings: Type.Optional(
      Type.Object(
        { done: Count, pending: Count, error: Type.Optional(Type.String()) },
        { title: 'EmbeddingProgress' },
      ),
    ),
  },
  { title: 'ToolSearchSettings' },
);
export type ToolSearchSettings = Static<typeof ToolSearchSettings>;

const settings = {
  path: '/v1/tool-search/settings',
  owner: 'registry',
  response: ToolSearchSettings,
} as const;

export const GetToolSearchSettings = defineOperation({
  ...settings,
  id: 'tool_search.get_settings',
  summary: 'Read which model embeds tools, and how far it has come',
  method: 'GET',
  access: ['define', 'read'],
});

export const SaveToolSearchSettings = defineOperation({
  ...settings,
  id: 'tool_search.save_settings',
  summary: 'Name the model whose embeddings improve the ranking, or none',
  method: 'PUT',
  access: ['define'],
  body: Closed({ embedding_model: Type.Optional(Nullable(ModelName)), embeddings: Ignored }),
});

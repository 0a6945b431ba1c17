import { type Static, Type } from '@sinclair/typebox';
import { defineOperation } from '../operation';
import { AnyObject, Closed, Name, Page } from '../shapes';
import { DefinitionChange } from './bundles';

export const ToolPrefix = Type.String({
  pattern: '^[A-Za-z0-9_-]{1,32}$',
  description: '1 to 32 of letters, digits, "_" and "-"',
});

export const InstalledPlugin = Type.Object(
  {
    tool_prefix: Type.Optional(ToolPrefix),
    /** A key is `[redacted]`, which keeps it when it is sent back. */
    settings: AnyObject,
    /** The names of those of its tools that exist. */
    tools: Type.Array(Name),
  },
  { title: 'InstalledPlugin' },
);
export type InstalledPlugin = Static<typeof InstalledPlugin>;

export const Plugin = Type.Object(
  {
    name: Name,
    description: Type.String(),
    /** A JSON Schema. */
    settings: AnyObject,
    /** Each name is also that of a `builtin` target. */
    tools: Type.Array(Type.Object({ name: Name, description: Type.String(), parameters: AnyObject })),
    installed: Type.Array(InstalledPlugin),
  },
  { title: 'Plugin' },
);
export type Plugin = Static<typeof Plugin>;

export const ListCatalog = defineOperation({
  id: 'catalog.list',
  summary: 'List the ready plugins, with the settings that each needs and where it is installed',
  method: 'GET',
  path: '/v1/catalog',
  owner: 'registry',
  access: ['define', 'read'],
  response: Page(Plugin),
});

export const InstallPlugin = defineOperation({
  id: 'catalog.install',
  summary: "Save all of a plugin's tools, or none",
  method: 'POST',
  path: '/v1/catalog/{name}/install',
  owner: 'registry',
  access: ['define'],
  params: Closed({ name: Name }),
  body: Closed({
    settings: Type.Optional(AnyObject),
    tool_prefix: Type.Optional(ToolPrefix),
    replace: Type.Optional(Type.Boolean({ description: 'Allow changes to tools and a secret that exist' })),
  }),
  response: Type.Object(
    {
      changes: Type.Array(DefinitionChange),
      secret: Type.Optional(Type.String({ description: 'The secret in which a literal `api_key` is kept' })),
    },
    { title: 'Installation' },
  ),
});

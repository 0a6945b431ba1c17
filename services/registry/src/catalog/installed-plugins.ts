import { BUILTINS, type BuiltinTarget, type InstalledPlugin, REDACTED, ToolPrefix } from '#contracts';
import { type Json, type JsonObject, objectOf, ownValue } from '#json';
import { literalNameIn } from '../definitions/credentials';
import { type StoredVersion, Versions } from '../definitions/versions';
import { DefinitionRow } from '../storage/entities';
import type { TenantRows } from '../storage/transactions';
import type { ToolBody } from '../tools/tool-body';
import type { PluginDefinition, PluginTool } from './plugins';

const PREFIX = new RegExp(ToolPrefix.pattern!);

export type InstalledTool = StoredVersion<ToolBody & { target: BuiltinTarget }>;

/** The built-in tools that are named as an installation names them: the built-in's name, after any prefix. */
export async function readInstalledTools(rows: TenantRows, names?: string[]): Promise<InstalledTool[]> {
  const { manager, tenant_id } = rows;
  const where = { tenant_id, kind: 'tool' as const, custom_tool: false };
  const wanted = names ?? (await manager.findBy(DefinitionRow, where)).map(({ name }) => name);
  const found: InstalledTool[] = [];
  for await (const tool of new Versions<ToolBody>(rows, 'tool').scanCurrent(wanted)) {
    const { target } = tool.body;
    if (target?.type !== 'builtin' || !tool.name.endsWith(target.name)) continue;
    // Only an installation needs the rest, and a tenant may have any number of these.
    const body = names ? { ...tool.body, target } : { parameters: {}, target };
    found.push({ ...tool, body });
  }
  return found;
}

/** One for each prefix, the one without a prefix first. */
export function installationsOf(plugin: PluginDefinition, tools: InstalledTool[]): InstalledPlugin[] {
  const own = tools.filter(({ body }) => plugin.tools.some(({ name }) => name === body.target.name));
  const prefixOf = ({ name, body }: InstalledTool): string => name.slice(0, -body.target.name.length);
  const byPrefix = new Map<string, InstalledTool[]>();
  for (const tool of own) byPrefix.set(prefixOf(tool), [...(byPrefix.get(prefixOf(tool)) ?? []), tool]);
  return [...byPrefix.keys()]
    .filter((prefix) => prefix === '' || PREFIX.test(prefix))
    .sort()
    .map((prefix) => {
      const group = byPrefix.get(prefix)!;
      const settings = shownSettings(plugin, prefix, group);
      return { ...(prefix && { tool_prefix: prefix }), settings, tools: group.map(({ name }) => name) };
    });
}

export function secretNameOf(plugin: PluginDefinition, prefix: string): string {
  return `${prefix}${plugin.name}_api_key`;
}

/** Each field of the tool's `config`, with the setting behind it. */
export function settingNamesOf({ name, renamed = {} }: PluginTool): [field: string, setting: string][] {
  return Object.keys(BUILTINS[name].config.properties).map((field) => [field, renamed[field] ?? field]);
}

/** Where the tools differ in a setting, the first that has it counts. */
export function settingsOf(plugin: PluginDefinition, installed: InstalledTool[]): JsonObject {
  const settings = new Map<string, Json>();
  for (const tool of plugin.tools) {
    const config = installed.find(({ body }) => body.target.name === tool.name)?.body.target.config;
    for (const [field, setting] of settingNamesOf(tool)) {
      const value = ownValue(config, field);
      if (value !== undefined && !settings.has(setting)) settings.set(setting, value);
    }
  }
  return objectOf([...settings]);
}

/** A key that was given as it is shows as `[redacted]`. A reference to a secret of the tenant's own stays. */
export function shownSettings(
  plugin: PluginDefinition,
  prefix: string,
  installed: InstalledTool[],
): JsonObject {
  const settings = settingsOf(plugin, installed);
  const { api_key: key } = settings;
  const wasLiteral =
    typeof key === 'string' && (key === `{secrets.${secretNameOf(plugin, prefix)}}` || literalNameIn(key));
  return wasLiteral ? { ...settings, api_key: REDACTED } : settings;
}

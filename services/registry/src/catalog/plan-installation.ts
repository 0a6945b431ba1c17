import { invalidField, REDACTED, ToolbusError } from '#contracts';
import { type Json, jsonEquals, type JsonObject, objectOf, ownValue } from '#json';
import type { BatchItem } from '../batches/batch-item';
import { isLiteral, literalNameIn, redactLiteral } from '../definitions/credentials';
import { checkHeaderValue, checkShape } from '../definitions/field-checks';
import { normaliseTool } from '../tools/normalise-tool';
import { toolKind } from '../tools/tool-kind';
import { checkTransferNumber } from '../tools/transfer-number';
import {
  type InstalledTool,
  secretNameOf,
  settingNamesOf,
  settingsOf,
  shownSettings,
} from './installed-plugins';
import type { PluginDefinition, PluginTool } from './plugins';

export interface InstallationPlan {
  items: BatchItem[];
  /** A literal key is stored once for all the tools, so that one save rotates it. */
  secret?: { name: string; value: string };
}

/** A tool that is installed already keeps all but the settings that are changed now. */
export function planInstallation(
  plugin: PluginDefinition,
  given: JsonObject,
  prefix: string,
  installed: InstalledTool[],
): InstallationPlan {
  checkShape(plugin.settings, given, 'settings');
  const shown = shownSettings(plugin, prefix, installed);
  const isChanged = (setting: string): boolean =>
    !jsonEquals(ownValue(given, setting) ?? null, ownValue(shown, setting) ?? null);
  if (isChanged('number')) checkTransferNumber(given.number, 'settings.number');

  const { api_key, secret } = keyOf(given, settingsOf(plugin, installed), secretNameOf(plugin, prefix));
  const settings = api_key === undefined ? given : { ...given, api_key };
  const items = plugin.tools.map((tool): BatchItem => {
    const name = prefix + tool.name;
    const stored = installed.find((each) => each.name === name && each.body.target.name === tool.name);
    // The batch gives `[redacted]` the value that the tool holds.
    const before = stored && (toolKind.mapCredentials(stored.body, redactLiteral) as InstalledTool['body']);
    const config = configOf(tool, (field, setting) =>
      before && !isChanged(setting) ? ownValue(before.target.config, field) : ownValue(settings, setting),
    );
    const target = { type: 'builtin' as const, name: tool.name, config };
    if (!before && config.api_key === REDACTED) throw noStoredKey();
    checkAsSettings(tool, () => normaliseTool({ target }, name));
    return { kind: 'tool', definition: { ...before, name, target } as JsonObject, field: name };
  });
  return { items, secret };
}

function keyOf(
  given: JsonObject,
  stored: JsonObject,
  secretName: string,
): { api_key?: string } & Pick<InstallationPlan, 'secret'> {
  const key = given.api_key as string | undefined;
  checkHeaderValue(key, 'settings.api_key');
  if (key === REDACTED && typeof stored.api_key === 'string')
    return { api_key: literalNameIn(stored.api_key) ? REDACTED : stored.api_key };
  if (key?.includes(REDACTED)) throw noStoredKey();
  if (!key || !isLiteral(key)) return { api_key: key };
  return { api_key: `{secrets.${secretName}}`, secret: { name: secretName, value: key } };
}

function noStoredKey(): ToolbusError {
  return invalidField(
    'settings.api_key',
    `must be the real key, or a {secrets.NAME}; exactly "${REDACTED}" keeps the key of tools that are installed`,
  );
}

function configOf(
  tool: PluginTool,
  valueOf: (field: string, setting: string) => Json | undefined,
): JsonObject {
  return objectOf(
    settingNamesOf(tool).flatMap(([field, setting]) => {
      const value = valueOf(field, setting);
      return value === undefined ? [] : [[field, value] as const];
    }),
  );
}

/** The client wrote settings, and has never seen the tool. */
function checkAsSettings({ renamed = {} }: PluginTool, check: () => unknown): void {
  try {
    check();
  } catch (error) {
    const problem = error instanceof ToolbusError ? error.extras.errors?.[0] : undefined;
    if (!problem) throw error;
    const field = problem.field.replace(/^target\.config\.?/, '');
    throw invalidField(field ? `settings.${renamed[field] ?? field}` : 'settings', problem.message);
  }
}

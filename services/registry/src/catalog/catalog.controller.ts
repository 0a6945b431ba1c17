import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import {
  BUILTINS,
  InstallPlugin,
  invalidField,
  ListCatalog,
  notFound,
  REDACTED,
  ToolbusError,
} from '#contracts';
import type { PayloadOf, ReplyOf } from '#contracts';
import { type JsonObject, objectOf, ownValue } from '#json';
import { audited, type AuditedRows } from '../audit/audited';
import type { BatchItem } from '../batches/batch-item';
import { checkBatch } from '../batches/check-batch';
import { saveBatch } from '../batches/save-batch';
import { isLiteral } from '../definitions/credentials';
import { checkHeaderValue, checkShape } from '../definitions/field-checks';
import { Vault } from '../secrets/vault';
import { Transactions } from '../storage/transactions';
import { normaliseTool } from '../tools/normalise-tool';
import { listingOf, type PluginDefinition, PLUGINS, type PluginTool } from './plugins';

@Controller()
export class CatalogController {
  constructor(
    private readonly transactions: Transactions,
    private readonly vault: Vault,
  ) {}

  @MessagePattern(ListCatalog.subject)
  list(): ReplyOf<typeof ListCatalog> {
    return { body: { data: PLUGINS.map(listingOf), next_cursor: null } };
  }

  @MessagePattern(InstallPlugin.subject)
  async install(@Payload() request: PayloadOf<typeof InstallPlugin>): Promise<ReplyOf<typeof InstallPlugin>> {
    const plugin = PLUGINS.find(({ name }) => name === request.params.name);
    if (!plugin) throw notFound('plugin', request.params.name);
    const { settings = {}, tool_prefix = '', replace } = request.body;
    const { items, secret } = planInstallation(plugin, settings, tool_prefix);
    const histories = await checkBatch(items);
    const install = audited(request.caller, InstallPlugin, async (rows) => {
      const replaced = await this.saveSecret(rows, secret);
      const {
        changes,
        missing_secrets: [missing],
      } = await saveBatch(rows, this.vault, histories);
      if (missing) throw invalidField('settings', `use the secret "${missing}", which is not set`);
      for (const { action, name } of changes) if (action === 'updated') replaced.push(`the tool "${name}"`);
      if (replaced.length > 0 && !replace) {
        const detail = `Nothing was saved, because this would change ${replaced.join(', ')}. Set replace to true, or give a tool_prefix.`;
        throw new ToolbusError('conflict', detail);
      }
      return { body: { changes, secret: secret?.name } };
    });
    return this.transactions.change(request, install);
  }

  /** Names the secret if it had another value. */
  private async saveSecret(rows: AuditedRows, secret: Installation['secret']): Promise<string[]> {
    if (!secret) return [];
    const before = (await this.vault.read(rows, [secret.name])).get(secret.name);
    if (before === secret.value) return [];
    await this.vault.write(rows, secret.name, secret.value);
    rows.audit(secret.name, { kind: 'secret' });
    return before === undefined ? [] : [`the secret "${secret.name}"`];
  }
}

interface Installation {
  items: BatchItem[];
  /** A literal key is stored once for all the tools, so that one save rotates it. */
  secret?: { name: string; value: string };
}

function planInstallation(plugin: PluginDefinition, given: JsonObject, prefix: string): Installation {
  checkShape(plugin.settings, given, 'settings');
  const key = given.api_key as string | undefined;
  checkHeaderValue(key, 'settings.api_key');
  if (key?.includes(REDACTED))
    throw invalidField('settings.api_key', 'must be the real key, or a {secrets.NAME}');
  const secret = key && isLiteral(key) ? { name: `${prefix}${plugin.name}_api_key`, value: key } : undefined;
  const settings = secret ? { ...given, api_key: `{secrets.${secret.name}}` } : given;
  return { secret, items: plugin.tools.map((tool) => itemOf(tool, settings, prefix + tool.name)) };
}

function itemOf({ name: builtin, renamed = {} }: PluginTool, settings: JsonObject, name: string): BatchItem {
  const config = objectOf(
    Object.keys(BUILTINS[builtin].config.properties).flatMap((field) => {
      const value = ownValue(settings, renamed[field] ?? field);
      return value === undefined ? [] : [[field, value] as const];
    }),
  );
  const target = { type: 'builtin' as const, name: builtin, config };
  try {
    normaliseTool({ target }, name);
  } catch (error) {
    // The client wrote settings, and has never seen the tool.
    const problem = error instanceof ToolbusError ? error.extras.errors?.[0] : undefined;
    if (!problem) throw error;
    const field = problem.field.replace(/^target\.config\.?/, '');
    throw invalidField(field ? `settings.${renamed[field] ?? field}` : 'settings', problem.message);
  }
  return { kind: 'tool', definition: { name, target }, field: name };
}

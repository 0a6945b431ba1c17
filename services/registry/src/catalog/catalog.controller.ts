import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { InstallPlugin, invalidField, ListCatalog, notFound, ToolbusError } from '#contracts';
import type { PayloadOf, ReplyOf } from '#contracts';
import { audited, type AuditedRows } from '../audit/audited';
import { checkBatch } from '../batches/check-batch';
import { saveBatch } from '../batches/save-batch';
import { checkDefined } from '../definitions/uses';
import { Versions } from '../definitions/versions';
import { Vault } from '../secrets/vault';
import { type TenantRows, Transactions } from '../storage/transactions';
import { installationsOf, type InstalledTool, readInstalledTools } from './installed-plugins';
import { type InstallationPlan, planInstallation } from './plan-installation';
import { listingOf, PLUGINS } from './plugins';

@Controller()
export class CatalogController {
  constructor(
    private readonly transactions: Transactions,
    private readonly vault: Vault,
  ) {}

  @MessagePattern(ListCatalog.subject)
  async list(@Payload() { caller }: PayloadOf<typeof ListCatalog>): Promise<ReplyOf<typeof ListCatalog>> {
    const tools = await this.transactions.read(caller.tenant_id, (rows) => readInstalledTools(rows));
    const data = PLUGINS.map((plugin) => listingOf(plugin, installationsOf(plugin, tools)));
    return { body: { data, next_cursor: null } };
  }

  @MessagePattern(InstallPlugin.subject)
  async install(@Payload() request: PayloadOf<typeof InstallPlugin>): Promise<ReplyOf<typeof InstallPlugin>> {
    const { caller, params, body } = request;
    const plugin = PLUGINS.find(({ name }) => name === params.name);
    if (!plugin) throw notFound('plugin', params.name);
    const { settings = {}, tool_prefix = '', replace } = body;
    const names = plugin.tools.map(({ name }) => tool_prefix + name);
    // Checking may wait for the schema thread, so it comes before the tenant's lock.
    const installed = await this.transactions.read(caller.tenant_id, (rows) =>
      readInstalledTools(rows, names),
    );
    const { items, secret } = planInstallation(plugin, settings, tool_prefix, installed);
    const histories = await checkBatch(items);
    const install = audited(caller, InstallPlugin, async (rows) => {
      await checkNotEdited(rows, installed);
      if (typeof settings.model === 'string')
        await checkDefined(rows, { kind: 'model', name: settings.model, field: 'settings.model' });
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
  private async saveSecret(rows: AuditedRows, secret: InstallationPlan['secret']): Promise<string[]> {
    if (!secret) return [];
    const before = (await this.vault.read(rows, [secret.name])).get(secret.name);
    if (before === secret.value) return [];
    await this.vault.write(rows, secret.name, secret.value);
    rows.audit(secret.name, { kind: 'secret' });
    return before === undefined ? [] : [`the secret "${secret.name}"`];
  }
}

/** The plan builds on the versions that were read, and would undo an edit made since. */
async function checkNotEdited(rows: TenantRows, installed: InstalledTool[]): Promise<void> {
  const numbers = await new Versions(rows, 'tool').currentNumbers(installed.map(({ name }) => name));
  const edited = installed.find(({ name, version }) => numbers.get(name) !== version);
  if (!edited) return;
  const detail = `Nothing was saved, because the tool "${edited.name}" was changed meanwhile. Install again.`;
  throw new ToolbusError('conflict', detail);
}

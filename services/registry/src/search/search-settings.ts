import { invalidField, type Model, ToolbusError } from '#contracts';
import type { AuditedRows } from '../audit/audited';
import { Versions } from '../definitions/versions';
import type { TenantRows } from '../storage/transactions';

type ModelProvider = Pick<Model, 'provider'>;

export async function readEmbeddingModel({ manager, tenant_id }: TenantRows): Promise<string | null> {
  const [row] = await manager.query<{ embedding_model: string }[]>(
    'SELECT embedding_model FROM tool_search_settings WHERE tenant_id = $1',
    [tenant_id],
  );
  return row?.embedding_model ?? null;
}

/** `field` is the path to name in an error. */
export async function setEmbeddingModel(
  rows: AuditedRows,
  name: string | null,
  field: string,
): Promise<void> {
  if (name === (await readEmbeddingModel(rows))) return;
  if (name !== null) {
    const model = await new Versions<ModelProvider>(rows, 'model').current(name);
    if (!model) throw invalidField(field, `names the model "${name}", which does not exist`);
    if (!canEmbed(model.body)) throw invalidField(field, `names the model "${name}", ${whyNot(model.body)}`);
  }
  // The lease goes with the row, so work for the earlier model stores nothing more.
  await rows.query('DELETE FROM tool_search_settings WHERE tenant_id = $1', [rows.tenant_id]);
  if (name !== null) {
    const insert = 'INSERT INTO tool_search_settings (tenant_id, embedding_model) VALUES ($1, $2)';
    await rows.query(insert, [rows.tenant_id, name]);
  }
  rows.audit('tool_search', { kind: 'tool_search', embedding_model: name });
}

/** Refuses to delete the embedding model, or with `body` to make it one that cannot embed. */
export async function checkEmbeddingModelStays(
  rows: TenantRows,
  name: string,
  body?: ModelProvider,
): Promise<void> {
  if ((body && canEmbed(body)) || (await readEmbeddingModel(rows)) !== name) return;
  const change = body ? `, and would become one ${whyNot(body)}` : '';
  throw new ToolbusError(
    'conflict',
    `The model "${name}" is the embedding_model of tool search${change}. PUT /v1/tool-search/settings with another, or null, first.`,
  );
}

function canEmbed({ provider }: ModelProvider): boolean {
  return provider === 'openai' || provider === 'openai-compatible';
}

function whyNot({ provider }: ModelProvider): string {
  return `whose provider, ${provider}, has no /embeddings`;
}

import { setTimeout as sleep } from 'node:timers/promises';
import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { GetToolSearchSettings, type PayloadOf, type ReplyOf, SaveToolSearchSettings } from '#contracts';
import type { ToolSearchSettings } from '#contracts';
import { audited } from '../audit/audited';
import { Vault } from '../secrets/vault';
import { Transactions } from '../storage/transactions';
import { loadEmbeddingModel } from './embedding/embedding-model';
import { readProgress } from './embedding/embedding-queue';
import { ToolEmbedder } from './embedding/tool-embedder';
import { readEmbeddingModel, setEmbeddingModel } from './search-settings';

/** Long enough for the reply to a save to show a wrong key, or that a few tools are done. */
const WAIT_MS = 2000;
const POLL_MS = 50;

@Controller()
export class SearchSettingsController {
  constructor(
    private readonly transactions: Transactions,
    private readonly vault: Vault,
    private readonly embedder: ToolEmbedder,
  ) {}

  @MessagePattern(GetToolSearchSettings.subject)
  async get(
    @Payload() { caller }: PayloadOf<typeof GetToolSearchSettings>,
  ): Promise<ReplyOf<typeof GetToolSearchSettings>> {
    return { body: await this.read(caller.tenant_id) };
  }

  @MessagePattern(SaveToolSearchSettings.subject)
  async save(
    @Payload() request: PayloadOf<typeof SaveToolSearchSettings>,
  ): Promise<ReplyOf<typeof SaveToolSearchSettings>> {
    const { caller, body } = request;
    const save = audited(caller, SaveToolSearchSettings, async (rows) => {
      await setEmbeddingModel(rows, body.embedding_model ?? null, 'embedding_model');
      return { body: {} };
    });
    await this.transactions.change(request, save);
    this.embedder.wake();
    for (const deadline = performance.now() + WAIT_MS; ; await sleep(POLL_MS)) {
      const settings = await this.read(caller.tenant_id);
      const { pending, error } = settings.embeddings ?? {};
      if (!pending || error || performance.now() > deadline) return { body: settings };
    }
  }

  private read(tenantId: string): Promise<ToolSearchSettings> {
    return this.transactions.read(tenantId, async (rows) => {
      const model = await loadEmbeddingModel(rows, this.vault);
      const embeddings = model && (await readProgress(rows, model.digest));
      return { embedding_model: await readEmbeddingModel(rows), embeddings };
    });
  }
}

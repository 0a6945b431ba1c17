import { createHash } from 'node:crypto';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Bus } from '#bus';
import { Config } from '#config';
import type { EffectiveTool } from '#contracts';
import { Egress } from '#egress';
import { Lifecycle } from '#runtime';
import { Vault } from '../../secrets/vault';
import { Transactions } from '../../storage/transactions';
import { loadTools } from '../../tools/load-tools';
import { spacedName } from '../words';
import { type EmbeddingModel, loadEmbeddingModel } from './embedding-model';
import { type Claim, type Embedded, EmbeddingQueue, listPending } from './embedding-queue';
import { EmbeddingFailure, requestEmbeddings } from './request-embeddings';

/** The most that Hugging Face's Text Embeddings Inference takes by default. */
const TEXTS_PER_REQUEST = 32;
const TIMEOUT_MS = 60_000;
/** Tenants at a time, on one replica. */
const MAX_RUNNING = 8;

/** Embeds new and changed tools in the background, one request's worth for each claim, so that tenants take turns. */
@Injectable()
export class ToolEmbedder implements OnModuleInit {
  private running = 0;
  private job?: { wake(): void };
  private readonly drained = new AbortController();

  constructor(
    private readonly queue: EmbeddingQueue,
    private readonly transactions: Transactions,
    private readonly vault: Vault,
    private readonly egress: Egress,
    private readonly lifecycle: Lifecycle,
    private readonly config: Config,
    private readonly bus: Bus,
  ) {}

  onModuleInit(): void {
    this.job = this.lifecycle.every('embed tools', this.config.sweepMs, () => this.startNext());
    this.lifecycle.onDrain(() => this.drained.abort());
  }

  wake(): void {
    this.job?.wake();
  }

  /** Resolves to whether it has started one. */
  private async startNext(): Promise<boolean> {
    const claim = this.running < MAX_RUNNING && (await this.queue.claim());
    if (!claim) return false;
    this.running++;
    this.lifecycle.track(
      this.run(claim).finally(() => {
        this.running--;
        this.wake();
      }),
    );
    return true;
  }

  /** After an unexpected error the lease is left to run out, which spaces the attempts. */
  private async run(claim: Claim): Promise<void> {
    // A missed renewal at worst has a few tools embedded twice.
    const renew = (): void => void this.queue.renew(claim).catch(() => undefined);
    const renewal = setInterval(renew, this.config.leaseMs / 3);
    try {
      await this.embedSome(claim);
    } catch (error) {
      if (!(error instanceof EmbeddingFailure)) throw error;
      if (!this.lifecycle.draining) await this.queue.fail(claim, error.message, error.details.retryAfterMs);
    } finally {
      clearInterval(renewal);
    }
    await this.queue.release(claim);
    this.bus.hint(claim.tenant_id, 'definitions');
  }

  private async embedSome(claim: Claim): Promise<void> {
    const { model, pending, findTool } = await this.transactions.read(claim.tenant_id, async (rows) => {
      const model = await loadEmbeddingModel(rows, this.vault);
      const pending = model ? await listPending(rows, model.digest, TEXTS_PER_REQUEST) : [];
      return { model, pending, findTool: await loadTools(rows, pending, Number.MAX_SAFE_INTEGER) };
    });
    if (!model || pending.length === 0) return this.queue.finish(claim);

    const texts = pending.map((tool) => textToEmbed(findTool(tool)!));
    const digests = texts.map((text) => createHash('sha256').update(text).digest('base64url'));
    const changed = texts.filter((_, index) => digests[index] !== pending[index]!.text_digest);
    const vectors = changed.length > 0 ? await this.embedAll(model, changed) : [];
    const embedded = pending.map(({ name, revision }, index): Embedded => ({
      name,
      revision,
      text_digest: digests[index]!,
      values: vectors[changed.indexOf(texts[index]!)],
    }));
    await this.queue.store(claim, model.digest, embedded);
  }

  /** A text that the model refuses gets an empty vector, so that it does not hold up the rest. */
  private async embedAll(model: EmbeddingModel, texts: string[]): Promise<Int8Array[]> {
    const embed = async (some: string[]): Promise<Int8Array[]> => {
      const limits = { timeoutMs: TIMEOUT_MS, signal: this.drained.signal };
      return (await requestEmbeddings(this.egress, model, some, limits)).map(({ values }) => values);
    };
    const unlessRefused = (error: unknown): undefined => {
      if (!(error instanceof EmbeddingFailure && error.details.status)) throw error;
    };
    const all = await embed(texts).catch(unlessRefused);
    if (all) return all;
    // This throws if the model refuses everything.
    await embed(['tool']);
    const vectors: Int8Array[] = [];
    for (const text of texts) {
      const [vector] = (await embed([text]).catch(unlessRefused)) ?? [];
      if (!vector) await embed(['tool']);
      vectors.push(vector ?? new Int8Array());
    }
    return vectors;
  }
}

/** It has no parameters, since any agent may hide one, and a tool has one vector for all of them. */
function textToEmbed({ name, description = '' }: EffectiveTool): string {
  return `${spacedName(name)}: ${description}`.trim();
}

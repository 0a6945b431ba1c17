import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { KeyedQueue } from '#concurrency';
import { Config } from '#config';
import { Database } from '#database';
import { Egress } from '#egress';
import { Lifecycle } from '#runtime';
import { MIB } from '../../storage/byte-limit';
import type { EmbeddingModel } from './embedding-model';
import { EmbeddingFailure, requestEmbeddings } from './request-embeddings';
import { similarityOf, type Vector, vectorOf } from './vector';

/** A turn waits for the query's embedding. */
const QUERY_TIMEOUT_MS = 1000;
/** After so long without a search, the next one asks the model itself. */
const OUTAGE_KEPT_MS = 60_000;
const MAX_VECTORS_BYTES = 128 * MIB;
/** What V8 needs for a vector, apart from its values. */
const VECTOR_BYTES = 300;
const ROWS_PER_READ = 500;

/** One tenant's vectors, by the name of the tool. */
interface HeldVectors {
  byName: Map<string, Vector>;
  sequence: number;
  bytes: number;
}

/** The similarity of a tool, by its name, to one query. NaN for a tool without a vector. */
export type Similarity = (name: string) => number;

/** Compares a query with the stored embeddings of a tenant's tools. */
@Injectable()
export class Similarities {
  private readonly vectors = new LRUCache<string, HeldVectors>({ max: 10_000, maxSize: MAX_VECTORS_BYTES });
  private readonly reads = new KeyedQueue();
  /** For each model that has failed or been slow, when it may be tried again. */
  private readonly outages = new LRUCache<string, number>({ max: 10_000, ttl: OUTAGE_KEPT_MS });

  constructor(
    private readonly database: Database,
    private readonly egress: Egress,
    private readonly lifecycle: Lifecycle,
    private readonly config: Config,
  ) {}

  /** Gives nothing if no tool has a vector yet, or the model does not answer in time. */
  async to(query: string, tenantId: string, model: EmbeddingModel): Promise<Similarity | undefined> {
    const key = tenantId + model.digest;
    const retryAt = this.outages.get(key);
    if (retryAt !== undefined) {
      // Only a request that no search waits for can end an outage.
      if (performance.now() >= retryAt) this.probe(key, model);
      return undefined;
    }
    const { byName } = await this.reads.run(key, () => this.readNew(key, tenantId, model));
    const ofQuery = byName.size > 0 ? await this.embed(key, model, query) : undefined;
    if (!ofQuery) return undefined;
    return (name) => {
      const vector = byName.get(name);
      return vector ? similarityOf(ofQuery, vector) : NaN;
    };
  }

  private probe(key: string, model: EmbeddingModel): void {
    this.outages.set(key, performance.now() + QUERY_TIMEOUT_MS + this.config.sweepMs);
    this.lifecycle.track(this.embed(key, model, 'tool').then((vector) => vector && this.outages.delete(key)));
  }

  private async embed(key: string, model: EmbeddingModel, text: string): Promise<Vector | undefined> {
    try {
      return (await requestEmbeddings(this.egress, model, [text], { timeoutMs: QUERY_TIMEOUT_MS }))[0];
    } catch (error) {
      if (!(error instanceof EmbeddingFailure)) throw error;
      // One user's unfit text must not switch the model off for the others.
      const { status = 500 } = error.details;
      if (status >= 500) this.outages.set(key, performance.now() + this.config.sweepMs);
      return undefined;
    }
  }

  private async readNew(key: string, tenantId: string, { digest }: EmbeddingModel): Promise<HeldVectors> {
    const held = this.vectors.get(key) ?? { byName: new Map<string, Vector>(), sequence: 0, bytes: 1 };
    for (;;) {
      const rows = await this.database.query<{ name: string; vector: Buffer; sequence: number }>(
        `SELECT name, vector, sequence FROM tool_embeddings
         WHERE tenant_id = $1 AND sequence > $2 AND model_digest = $3 ORDER BY sequence LIMIT ${ROWS_PER_READ}`,
        [tenantId, held.sequence, digest],
      );
      for (const { name, vector, sequence } of rows) {
        if (!held.byName.has(name)) held.bytes += VECTOR_BYTES + vector.length;
        held.byName.set(name, vectorOf(new Int8Array(vector)));
        held.sequence = sequence;
      }
      if (rows.length < ROWS_PER_READ) break;
    }
    // Setting the same value again would keep its old size.
    this.vectors.delete(key);
    this.vectors.set(key, held, { size: Math.min(held.bytes, MAX_VECTORS_BYTES) });
    return held;
  }
}

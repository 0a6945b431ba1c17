import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Bus } from '#bus';
import {
  type ConversationTool,
  ResolveSetup,
  ResolveWorkflow,
  type Setup,
  type WorkflowSetup,
} from '#contracts';
import { Database, storedFormat } from '#database';
import type { Payloads } from '../machine/payloads';
import type { ConversationState, PinnedSetup } from '../machine/state';

const CACHE_CHARS = 16 * 1024 * 1024;
/** How often a replica notes that a stored setup is still in use. */
export const SETUP_REFRESH_HOURS = 12;

const SETUP_FORMAT = storedFormat<Setup>();

const SAVE = `
  INSERT INTO setups (tenant_id, digest, used_at, setup) VALUES ($1, $2, now(), $3)
  ON CONFLICT (tenant_id, digest) DO UPDATE SET used_at = now()`;
const READ = 'SELECT setup FROM setups WHERE tenant_id = $1 AND digest = $2';

/** What a conversation runs: an agent, or else a bare model. */
interface SetupRequest {
  tenantId: string;
  agent?: string | null;
  model?: string | null;
  tools?: ConversationTool[];
}

type SetupFields = Pick<ConversationState, 'context' | 'agent' | 'model' | 'tools'>;

export async function setupRequestOf(
  { context, agent, model, tools }: SetupFields,
  payloads: Payloads,
): Promise<SetupRequest> {
  return { tenantId: context.tenant_id, agent, model, tools: tools && (await payloads.read(tools)) };
}

/** A setup is all the definitions that a turn runs on. Each is stored once, so that any replica can go on with it. */
@Injectable()
export class Setups {
  private readonly byDigest = new LRUCache<string, Setup>({ maxSize: CACHE_CHARS });
  private readonly lastResolved = new LRUCache<string, { digest: string; revision?: number }>({
    max: 10_000,
  });
  private readonly saved = new LRUCache<string, true>({ max: 10_000, ttl: SETUP_REFRESH_HOURS * 3_600_000 });

  constructor(
    private readonly bus: Bus,
    private readonly database: Database,
  ) {}

  /** Sees every save that has returned. A caller's `revision` can show that without asking the registry. */
  async current(request: SetupRequest, callersRevision?: number): Promise<Setup> {
    const setup = await this.resolve(request, callersRevision);
    const key = `${request.tenantId} ${setup.digest}`;
    // One with a conversation's own tools is stored with that conversation instead.
    if (!request.tools && !this.saved.has(key)) {
      await this.database.query(SAVE, [request.tenantId, setup.digest, SETUP_FORMAT.write(setup)]);
      this.saved.set(key, true);
    }
    return setup;
  }

  /** The definitions that a turn has used so far, or the current ones where it has used none. */
  async forTurn(state: SetupFields, payloads: Payloads, pinned: PinnedSetup | undefined): Promise<Setup> {
    const setup = pinned && (await this.findPinned(state.context.tenant_id, pinned, payloads));
    return setup ?? this.current(await setupRequestOf(state, payloads));
  }

  workflow(tenantId: string, name: string): Promise<WorkflowSetup> {
    return this.bus.request(ResolveWorkflow, { tenant_id: tenantId, name });
  }

  private async resolve(
    { tenantId, agent, model, tools }: SetupRequest,
    callersRevision?: number,
  ): Promise<Setup> {
    const named = agent ? { agent } : { model: model ?? undefined };
    const key = `${tenantId} ${agent ?? ''} ${model ?? ''}`;
    // A conversation's own tools are no part of the key.
    const revision = tools?.length ? undefined : callersRevision;
    const last = this.lastResolved.get(key);
    const known = last && this.byDigest.get(`${tenantId} ${last.digest}`);
    if (known && revision !== undefined && revision === last.revision) return known;
    const reply = await this.bus.request(ResolveSetup, {
      tenant_id: tenantId,
      ...named,
      tools,
      known_digest: known?.digest,
    });
    const setup = reply.setup ?? (known as Setup);
    if (reply.setup) this.remember(tenantId, setup, SETUP_FORMAT.write(setup).length);
    this.lastResolved.set(key, { digest: setup.digest, revision });
    return setup;
  }

  /** Gives nothing for a turn of format 1, which stored no setups. */
  private async findPinned(
    tenantId: string,
    { digest, stored }: PinnedSetup,
    payloads: Payloads,
  ): Promise<Setup | undefined> {
    const known = this.byDigest.get(`${tenantId} ${digest}`);
    if (known) return known;
    if (stored) return payloads.read(stored);
    const [row] = await this.database.query<{ setup: string }>(READ, [tenantId, digest]);
    return row && this.remember(tenantId, SETUP_FORMAT.read(row.setup), row.setup.length);
  }

  private remember(tenantId: string, setup: Setup, size: number): Setup {
    this.byDigest.set(`${tenantId} ${setup.digest}`, setup, { size });
    return setup;
  }
}

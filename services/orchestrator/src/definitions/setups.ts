import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Bus } from '#bus';
import {
  type ConversationTool,
  ResolveSetup,
  ResolveWorkflow,
  type Setup,
  ToolbusError,
  type WorkflowSetup,
} from '#contracts';
import { Database, storedFormat } from '#database';
import type { Payloads } from '../machine/payloads';
import type { AgentPin, ConversationState, PinnedSetup } from '../machine/state';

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
  /** Default: the agent's serving version, on its own model. */
  pin?: Partial<AgentPin>;
  model?: string | null;
  tools?: ConversationTool[];
}

type SetupFields = Pick<ConversationState, 'context' | 'agent' | 'pin' | 'model' | 'tools'>;

export async function setupRequestOf(
  { context, agent, pin, model, tools }: SetupFields,
  payloads: Payloads,
): Promise<SetupRequest> {
  return { tenantId: context.tenant_id, agent, pin, model, tools: tools && (await payloads.read(tools)) };
}

/** Keeps a conversation to the agent's version in this setup. */
export function pinOf({ agent }: Setup, model?: string): AgentPin | undefined {
  return agent && { version: agent.version, createdAt: agent.created_at, model };
}

function requirePinnedVersion({ agent }: Setup, { createdAt, version }: Partial<AgentPin>): void {
  if (createdAt === undefined || createdAt === agent?.created_at) return;
  const detail = `This conversation keeps to version ${version} of the agent "${agent?.name}", which has since been deleted and made again. Open a new conversation.`;
  throw new ToolbusError('not_found', detail);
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
    if (request.pin) requirePinnedVersion(setup, request.pin);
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
    { tenantId, agent, pin, model, tools }: SetupRequest,
    callersRevision?: number,
  ): Promise<Setup> {
    const named = agent
      ? { agent, agent_version: pin?.version, model: pin?.model }
      : { model: model ?? undefined };
    const key = `${tenantId} ${agent ?? ''} ${pin?.version ?? ''} ${named.model ?? ''}`;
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

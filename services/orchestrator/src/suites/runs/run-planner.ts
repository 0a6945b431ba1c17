import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { type Caller, type CreateSuiteRun, invalidField, LIMITS, notFound, type PayloadOf } from '#contracts';
import { ResolveSuite, ToolbusError, type WorkContext, workContextOf } from '#contracts';
import { Setups } from '../../definitions/setups';
import type { NewRun } from './insert-run';

type Request = PayloadOf<typeof CreateSuiteRun>;

/** Fixes what a run is of: the suite's cases, and the agent's version. */
@Injectable()
export class RunPlanner {
  constructor(
    private readonly bus: Bus,
    private readonly setups: Setups,
  ) {}

  async plan({ request_id: id, fingerprint, caller, body }: Request): Promise<NewRun> {
    const { suite: name, definition, agent_version, model, repeats = 1 } = body;
    const { tenant_id } = caller;
    const { agent, cases, saved } = await this.bus.request(ResolveSuite, { tenant_id, name, definition });
    if (cases.length * repeats > LIMITS.trialsPerRun) {
      const most = Math.floor(LIMITS.trialsPerRun / cases.length);
      const limit = `a run has at most ${LIMITS.trialsPerRun} trials`;
      throw invalidField('repeats', `must be at most ${most} for ${cases.length} cases, as ${limit}.`);
    }
    const setup = await this.setups.current({
      tenantId: tenant_id,
      agent,
      pin: { version: agent_version, model },
    });
    if (!setup.agent) throw notFound('agent', agent);
    const context = contextOfTests(caller);
    const standIn = model === setup.agent.model ? undefined : model;
    return {
      id,
      fingerprint,
      context,
      suite: saved ?? { name },
      agent: setup.agent,
      model: standIn,
      repeats,
      cases,
    };
  }
}

/** Either would let a key that may only run things choose what it runs. */
export function requireDefineForUnpublished({ caller, body }: Request): void {
  const field = (['agent_version', 'definition'] as const).find((name) => body[name] !== undefined);
  if (field && !caller.scopes.includes('define'))
    throw new ToolbusError('forbidden', `${field} needs a key with the scope "define".`);
}

/** The tenant's limits hold. Nobody is notified, and no user's limit is touched. */
function contextOfTests(caller: Caller): WorkContext {
  return { ...workContextOf(caller), user: undefined, billing: undefined };
}

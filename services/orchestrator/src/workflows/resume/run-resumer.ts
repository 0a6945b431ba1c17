import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { type EarlierWork, ResolveWorkflow, ToolbusError, type WorkflowSetup } from '#contracts';
import { type Json, jsonEquals } from '#json';
import { Files } from '../../files/files';
import type { TurnRequest } from '../../machine/accept';
import type { Change } from '../../machine/change';
import { openRun } from '../../machine/new-conversation';
import { markVariables } from '../../machine/variables';
import { reuseNodes } from '../../machine/workflow/reuse';
import { newRun } from '../../machine/workflow/run';
import { unlessNotFound } from '../../storage/conversation-rows';
import type { RunRecord } from '../../storage/run-records';
import { DoubtfulCalls } from './doubtful-calls';
import { type EarlierNode, EarlierNodes } from './earlier-nodes';
import { InnerRuns } from './inner-runs';
import { seedsFor } from './node-seeds';

type Identity = Pick<TurnRequest, 'id' | 'fingerprint' | 'parentTraceparent'>;

interface Source {
  old: RunRecord;
  setup: WorkflowSetup;
  nodes: EarlierNode[];
}

/** Opens a run from a finished one. It copies all that it needs, so the old run may then be deleted. */
@Injectable()
export class RunResumer {
  constructor(
    private readonly earlierNodes: EarlierNodes,
    private readonly innerRuns: InnerRuns,
    private readonly doubts: DoubtfulCalls,
    private readonly files: Files,
    private readonly bus: Bus,
  ) {}

  async open(change: Change, identity: Identity, old: RunRecord): Promise<void> {
    const { state } = change;
    const { tenant_id } = state.context;
    const setup = await this.setupOf(old);
    if (!setup) {
      const detail = `The workflow "${old.plan.workflow.name}" has been deleted since this run, so the run cannot be resumed.`;
      throw new ToolbusError('conflict', detail);
    }
    const nodes = await this.earlierNodes.of(old);
    await this.doubts.requireNoneIn(tenant_id, nodes);
    // For `once`, it is the same turn, and meets the keys of the same conversation.
    const { turn_id = old.id, forked_from = [] } = old.state.origin ?? {};
    state.origin = { conversation_id: state.id, turn_id, forked_from: [old.conversationId, ...forked_from] };
    await openFrom(change, identity, { old, setup, nodes });
    await this.files.attachAllOf(tenant_id, old.conversationId, state.id);
  }

  /** For a resumed run's call to a workflow. Gives false where that is to start afresh. */
  async openInner(
    change: Change,
    identity: Identity,
    workflow: string,
    earlier: EarlierWork,
  ): Promise<boolean> {
    const old = (await this.innerRuns.lastOf(change.state.context.tenant_id, earlier.call_ids))?.record;
    const setup = old?.plan.workflow.name === workflow ? await this.setupOf(old) : undefined;
    if (old && setup) {
      await openFrom(change, identity, { old, setup, nodes: await this.earlierNodes.of(old) });
      return true;
    }
    if (!earlier.may_have_effect) return false;
    throw new ToolbusError(
      'not_found',
      `An earlier run of the workflow "${workflow}" may have had an effect, and that run or its version is gone. Resolve this call, and resume again.`,
    );
  }

  /** The run's version of its workflow, with the newest tools. */
  private async setupOf({ state, plan }: RunRecord): Promise<WorkflowSetup | undefined> {
    const { name, version } = plan.workflow;
    const wanted = { tenant_id: state.context.tenant_id, name, version };
    const setup = await this.bus.request(ResolveWorkflow, wanted).catch(unlessNotFound);
    // Numbers start again after a deletion, so this may be a namesake's version.
    const nodes = plan.nodes.map(({ definition }) => definition);
    return jsonEquals(setup?.definition.nodes as Json | undefined, nodes as Json) ? setup : undefined;
  }
}

async function openFrom(change: Change, identity: Identity, { old, setup, nodes }: Source): Promise<void> {
  const { payloads, state } = change;
  const run = newRun(payloads, setup, await old.payloads.read(old.run.input), {
    timeZone: old.plan.timeZone,
  });
  run.resumeOf = old.id;
  run.keySeed = old.keySeed;
  await reuseNodes(change, identity.id, run, seedsFor(old.plan, nodes));
  openRun(change, { ...identity, run }, {});
  state.variables = payloads.store('variables', old.variables);
  await markVariables(change, setup.marks);
}

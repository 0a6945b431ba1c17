import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { conversationOpenedBy, notFound, type PayloadOf, type ReplyOf, ResumeWorkflowRun } from '#contracts';
import { runStatusOf, runThatResumes, ToolbusError, type Turn } from '#contracts';
import { requireNoTest } from '../../api/access';
import { TurnReader } from '../../api/turn-reader';
import { TurnStarter } from '../../api/turn-starter';
import { ConversationRows } from '../../storage/conversation-rows';
import { type RunRecord, RunRecords } from '../../storage/run-records';
import { ResumedRuns } from './resumed-runs';
import { RunResumer } from './run-resumer';

/** Every request to resume a run asks for the same, whatever its Idempotency-Key. */
const FINGERPRINT = 'resume';

function conflict(detail: string): ToolbusError {
  return new ToolbusError('conflict', detail);
}

@Controller()
export class ResumeController {
  constructor(
    private readonly reader: TurnReader,
    private readonly starter: TurnStarter,
    private readonly rows: ConversationRows,
    private readonly records: RunRecords,
    private readonly resumer: RunResumer,
    private readonly resumed: ResumedRuns,
  ) {}

  @MessagePattern(ResumeWorkflowRun.subject)
  async resume(
    @Payload() { caller, params }: PayloadOf<typeof ResumeWorkflowRun>,
  ): Promise<ReplyOf<typeof ResumeWorkflowRun>> {
    const tenantId = caller.tenant_id;
    const old = await this.reader.get(caller, params.id);
    if (!old.workflow) throw notFound('workflow run', params.id);
    const id = runThatResumes(old.id);
    const request = { request_id: id, fingerprint: FINGERPRINT, caller: { ...caller, user: old.user } };
    const { turn } = await this.starter.inNewConversation(request, async (change, identity) => {
      if ((await this.rows.find({ tenantId, id: conversationOpenedBy(id) }))?.state.deletion)
        throw conflict('This run has been resumed before, and the new run has since been deleted.');
      await this.resumer.open(change, identity, await this.resumable(tenantId, old));
    });
    const [marked = turn] = await this.resumed.mark(tenantId, [turn]);
    return { body: marked };
  }

  private async resumable(tenantId: string, turn: Turn): Promise<RunRecord> {
    const status = runStatusOf(turn);
    if (status !== 'failed' && status !== 'unknown')
      throw conflict(`Only a failed or unknown run can be resumed; this one is ${status}.`);
    const record = await this.records.find(tenantId, turn.id);
    if (!record)
      throw conflict('This run ended under an earlier release, which kept too little of it to resume it.');
    const { state, run } = record;
    requireNoTest(state, 'be resumed');
    if (state.parent)
      throw conflict(
        `This run did the work of the call ${state.parent.callId}. Resume the run that made that call, or retry the call.`,
      );
    if (state.kind !== 'run')
      throw conflict("This run is an agent's turn, which cannot be resumed. Send a new turn.");
    if (run.isNodeTest) throw conflict('This run is the test of one node. Test that node again.');
    return record;
  }
}

import { buffer } from 'node:stream/consumers';
import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { invalidField, LIMITS, type PayloadOf, RecordCase, type ReplyOf, SuiteCase } from '#contracts';
import { parseStoredJson, runInSlices, stringifyJson } from '#json';
import { contractChecker, describeProblems } from '#schema';
import { Files } from '../files/files';
import { firstAgentOf, hasOwnTools } from '../machine/opened-with';
import type { ConversationState } from '../machine/state';
import { filesOfParts } from '../messages/message';
import { ConversationRows, unlessNotFound } from '../storage/conversation-rows';
import { CaseWriter } from './case-writer';
import { concealmentOf } from './concealment';
import { type Exchange, exchangesOf } from './exchanges';
import { ReplayRules } from './replay-rules';
import { notRecordable, tooLongToRecord } from './transcript';
import { TranscriptReader } from './transcript-reader';

/** As base64 they would fill a suite. */
const MAX_FILES_BYTES = (LIMITS.requestBytes / 4) * 3;

/** Turns a conversation into a suite's case. */
@Controller()
export class RecordingController {
  constructor(
    private readonly rows: ConversationRows,
    private readonly transcripts: TranscriptReader,
    private readonly rules: ReplayRules,
    private readonly files: Files,
  ) {}

  @MessagePattern(RecordCase.subject)
  async record(
    @Payload() { tenant_id, conversation_id, agent }: PayloadOf<typeof RecordCase>,
  ): Promise<ReplyOf<typeof RecordCase>> {
    const key = { tenantId: tenant_id, id: conversation_id };
    const conversation = await this.rows.get(key);
    const { state } = conversation;
    requireRecordable(state);

    const transcript = await this.transcripts.read(conversation);
    // Format 1 did not keep the first agent over a hand-off.
    const own = transcript.turns[0]?.agent ?? firstAgentOf(state);
    if (own !== agent)
      throw invalidField(
        'conversation_id',
        `was opened with the agent "${own}", and this suite tests "${agent}".`,
      );
    const { variables, exchanges } = exchangesOf(transcript);
    const files = await this.readFiles(tenant_id, exchanges);
    const concealment = await concealmentOf(
      exchanges,
      await this.rules.of(tenant_id, agent, transcript.turns),
      Math.random,
    );
    const writer = new CaseWriter(transcript, concealment, files);
    const recorded = checked({
      name: `Conversation ${state.id.slice(-8)}`,
      user: state.context.user,
      // The prompt was given the first message's time, which `on_start` puts after the turn's.
      now: state.context.test?.now ?? transcript.history[0]?.createdAt ?? transcript.turns[0]!.created_at,
      ...(await runInSlices(writer.write({ variables, phone: state.phone }, exchanges))),
      recorded_from: state.id,
    });
    // A deletion that began meanwhile may have taken some of what was read.
    await this.rows.get(key);
    return { case: recorded, opened_at: state.createdAt };
  }

  private async readFiles(tenant_id: string, exchanges: Exchange[]): Promise<Map<string, string>> {
    const named = exchanges.flatMap(({ messages, input }) =>
      [...messages, ...(input ? [input] : [])].flatMap(({ parts }) => filesOfParts(parts)),
    );
    const bytes = named.reduce((sum, { size }) => sum + size, 0);
    if (bytes > MAX_FILES_BYTES)
      throw tooLongToRecord(
        `its messages' files take ${bytes} bytes, and a suite has room for ${MAX_FILES_BYTES}.`,
      );
    const files = new Map<string, string>();
    for (const id of new Set(named.map((file) => file.id))) {
      const file = await this.files.open({ tenant_id }, id).catch(unlessNotFound);
      if (!file) throw notRecordable(`the file ${id} in one of its messages has been deleted.`);
      files.set(id, (await buffer(file.bytes)).toString('base64'));
    }
    return files;
  }
}

function requireRecordable(state: ConversationState): void {
  if (state.kind !== 'chat')
    throw notRecordable('it only holds a run. A case is a conversation with an agent.');
  if (state.parent)
    throw notRecordable("it did a workflow's work. Add the conversation that called the workflow.");
  if (state.agent === null) throw notRecordable('it was held with a bare model, and a suite tests an agent.');
  if (hasOwnTools(state)) throw notRecordable('it has tools of its own, which a replay would lack.');
  if (state.turn ?? state.queue[0] ?? state.calls[0])
    throw notRecordable(
      'a turn or a call of it has not ended. Wait for it, decide its approval, or cancel it.',
    );
}

/** Gives it without its undefined fields. */
function checked(recorded: SuiteCase): SuiteCase {
  const text = stringifyJson(recorded);
  if (Buffer.byteLength(text) > LIMITS.requestBytes)
    throw tooLongToRecord(`it takes more than the ${LIMITS.requestBytes} bytes of a whole suite.`);
  const written = parseStoredJson<SuiteCase>(text);
  const problems = contractChecker(SuiteCase)(written);
  if (problems.length > 0) throw tooLongToRecord(describeProblems(problems));
  return written;
}

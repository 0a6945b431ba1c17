import { Injectable } from '@nestjs/common';
import {
  type CaseTurn,
  type Content,
  derivedId,
  type InputPart,
  type Setup,
  UNKNOWN_MEDIA_TYPE,
} from '#contracts';
import { ClientFiles } from '../../api/client-files';
import { Conversations } from '../../conversations/conversations';
import { Setups, setupRequestOf } from '../../definitions/setups';
import { Files } from '../../files/files';
import { acceptTurn, type TurnRequest } from '../../machine/accept';
import type { Change } from '../../machine/change';
import { openChat } from '../../machine/new-conversation';
import type { ConversationState } from '../../machine/state';
import { markVariables } from '../../machine/variables';
import { clientMessage } from '../../messages/history-message';
import { checkedOutputSchema } from '../../prompts/output-schema';
import { unlessConflict } from '../../storage/conversation-rows';
import { agentConversationOf, type RunningTrial, turnIdIn } from './trial';

/** Plays the client of the agent that is being tested. Each method has its effect once, on any number of replicas. */
@Injectable()
export class AgentTurns {
  constructor(
    private readonly conversations: Conversations,
    private readonly setups: Setups,
    private readonly files: Files,
    private readonly clientFiles: ClientFiles,
  ) {}

  async open(trial: RunningTrial): Promise<void> {
    const { tenantId, agent, pin, testCase } = trial;
    const key = agentConversationOf(trial);
    const setup = await this.setups.current({ tenantId, agent, pin });
    const { variables, phone, turns: [first] = [] } = testCase;
    const isOpening = first && (first.parts ?? first.input) === undefined && !first.messages?.length;
    const firstTurn = isOpening ? await requestOf(turnIdIn(key, 0), first, setup) : undefined;
    const command = async (change: Change): Promise<void> => {
      await openChat(change, setup, { pin, variables, phone }, { firstTurn });
      await (await this.clientFiles.namedIn({}, change.state)).hold(variables, firstTurn?.variables);
    };
    await this.conversations.create(key.id, trial.context, command, () => undefined).catch(unlessConflict);
  }

  /** Sends the turn that the trial has come to, unless the conversation has changed since it was `seen`. */
  async send(trial: RunningTrial, seen: ConversationState, turn: CaseTurn): Promise<void> {
    const key = agentConversationOf(trial);
    const { messages = [], variables } = turn;
    const [input, ...contents] = await this.withStoredFiles(trial, [
      turn.parts ?? turn.input,
      ...messages.map(({ parts, content }) => parts ?? content),
    ]);
    await this.conversations.change(key, async (change) => {
      if (change.state.deletion || change.state.lastEventId !== seen.lastEventId) return;
      const setup = await this.setups.current(await setupRequestOf(change.state, change.payloads));
      const files = await this.clientFiles.namedIn({}, change.state, [input, ...contents]);
      await markVariables(change, setup.marks);
      await acceptTurn(change, {
        ...(await requestOf(turnIdIn(key, trial.progress.turn), turn, setup)),
        input: input && files.read(input),
        clientMessages: messages.map(({ role }, index) =>
          clientMessage(role, files.read(contents[index] ?? '')),
        ),
        setup,
      });
      await files.hold(variables);
    });
  }

  /** The trials of one case share its files, so that repeats take no more storage. */
  private async withStoredFiles(
    { runId, position, progress, context }: RunningTrial,
    contents: (Content | undefined)[],
  ): Promise<(Content | undefined)[]> {
    let count = 0;
    const stored = async (part: InputPart): Promise<InputPart> => {
      const { data, name, media_type = UNKNOWN_MEDIA_TYPE } = part;
      if (data === undefined) return part;
      const id = derivedId(runId, 'file', position, progress.turn, count++);
      await this.files.store(
        { id, context, media_type, name, provisional: true },
        Buffer.from(data, 'base64'),
      );
      return { type: 'file', file_id: id };
    };
    const result: (Content | undefined)[] = [];
    for (const content of contents) {
      const parts: InputPart[] = [];
      for (const part of Array.isArray(content) ? content : []) parts.push(await stored(part));
      result.push(Array.isArray(content) ? parts : content);
    }
    return result;
  }
}

/** A choice of a tool that the tested version lacks is ignored, so the case fails by the call that it misses. */
async function requestOf(id: string, turn: CaseTurn, setup: Setup): Promise<TurnRequest> {
  const outputSchema = await checkedOutputSchema(turn.output_schema, setup);
  return { id, type: 'message', variables: turn.variables, toolChoice: turn.tool_choice, outputSchema };
}

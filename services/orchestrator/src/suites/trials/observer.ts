import { Injectable } from '@nestjs/common';
import {
  type Call,
  type CaseResult,
  conversationOpenedBy,
  derivedId,
  type StoredEvent,
  type Turn,
} from '#contracts';
import type { ConversationState } from '../../machine/state';
import { ConversationRows } from '../../storage/conversation-rows';
import { EventRows } from '../../storage/event-rows';
import { matchesCall } from '../checking/arguments';
import type { Observation, ObservedCall } from '../checking/observation';
import { CallAnswers } from './call-answers';
import type { TreeNode } from './conversation-trees';
import type { RunningTrial } from './trial';

/** Reads what a trial's conversation has done from its events, which also hold the calls that outlived their turn. */
@Injectable()
export class Observer {
  constructor(
    private readonly rows: ConversationRows,
    private readonly events: EventRows,
    private readonly answers: CallAnswers,
  ) {}

  /** `tree` has the conversation's nested ones. None of them may be busy. */
  async observe(
    trial: RunningTrial,
    root: ConversationState,
    eventsAfter: number,
    tree: TreeNode[],
  ): Promise<Observation> {
    const idempotent = await this.answers.idempotentCallsOf(trial);
    const nodes = new Map(tree.map((node) => [node.id, node]));
    const observation: Observation = { calls: [], turns: [], state: root.state };
    const pending = [root];
    for (const state of pending) {
      const isNested = state !== root;
      const calls = new Map<string, ObservedCall>();
      for await (const { name, data } of this.eventsOf(state, isNested ? 0 : eventsAfter)) {
        if (name === 'turn.finished') {
          const { id, status, error, output } = data as unknown as Turn;
          observation.turns.push({ id, status, error, output, isNested });
        } else if (name === 'call.started' || name === 'call.finished') {
          const call = data as unknown as Call;
          const { id, tool, arguments: values, error } = call;
          calls.set(id, {
            tool,
            arguments: values,
            error,
            isErrorScripted: hasErrorOf(call, trial.testCase.results),
            hasNestedWork: nodes.has(nestedIdOf(id)),
            source: calls.get(id)?.source ?? sourceOf(state, isNested, id, calls.size),
            isIdempotent: idempotent.has(id),
          });
        }
      }
      for (const [id, call] of calls) {
        observation.calls.push(call);
        const node = nodes.get(nestedIdOf(id));
        const nested = node && (await this.rows.find(node));
        if (nested) pending.push(nested.state);
      }
    }
    return observation;
  }

  private async *eventsOf(state: ConversationState, after: number): AsyncGenerator<StoredEvent> {
    for (let last = after, more = true; more;) {
      const page = await this.events.after(state, last);
      yield* page.events.filter(({ id }) => id <= state.lastEventId);
      last = page.events.at(-1)?.id ?? last;
      more = page.more;
    }
  }
}

function nestedIdOf(callId: string): string {
  return conversationOpenedBy(derivedId(callId, 'nested'));
}

function hasErrorOf(call: Call, results: CaseResult[] = []): boolean {
  const code = call.error?.code;
  return (
    code !== undefined &&
    results.some(
      (result) => typeof result.error === 'object' && result.error.code === code && matchesCall(result, call),
    )
  );
}

/** `on_start` calls are a conversation's first, and have ids of their own kind. */
function sourceOf(
  { openingTurnId }: ConversationState,
  isNested: boolean,
  callId: string,
  position: number,
): ObservedCall['source'] {
  if (isNested) return 'nested';
  return openingTurnId && callId === derivedId(openingTurnId, 'on_start', position) ? 'on_start' : 'turn';
}

import { type CaseStatus, derivedId, type SuiteCase, type Verdict, type WorkContext } from '#contracts';
import type { AgentPin } from '../../machine/state';
import type { ConversationKey } from '../../storage/conversation-rows';

export interface TrialKey {
  tenantId: string;
  id: string;
}

/** How far a trial has come. All else is read from its conversations. */
export interface Progress {
  /** The turn that is under way, from 0. */
  turn: number;
  /** Where that turn begins in the conversation. */
  eventsAfter: number;
  messagesAfter: number;
  verdicts: Verdict[];
}

export const NO_PROGRESS: Progress = { turn: 0, eventsAfter: 0, messagesAfter: 0, verdicts: [] };

/** One of the repeats of a case. */
export interface Trial extends TrialKey {
  runId: string;
  /** Of its case in the suite. */
  position: number;
  status: CaseStatus;
  /** Rises with its progress. A write that was decided on an older one is dropped. */
  revision: number;
  progress: Progress;
  holdsSlot: boolean;
  /** Its turn has taken longer than is allowed. */
  isOverdue: boolean;
  isErased: boolean;
  /** Set while the trial is running. */
  testCase?: SuiteCase;
  caseCount: number;
  context: WorkContext;
  agent: string;
  pin: AgentPin;
}

export type RunningTrial = Trial & { testCase: SuiteCase };

export function isRunning(trial: Trial): trial is RunningTrial {
  return trial.testCase !== undefined;
}

export function agentConversationOf({ tenantId, id }: TrialKey): ConversationKey {
  return { tenantId, id: derivedId(id, 'conversation') };
}

export function userConversationOf({ tenantId, id }: TrialKey): ConversationKey {
  return { tenantId, id: derivedId(id, 'simulated user') };
}

export function judgeConversationOf({ tenantId, id }: TrialKey, turn: number): ConversationKey {
  return { tenantId, id: derivedId(id, 'judge', turn) };
}

/** The ids of all that it can have opened. A simulation is judged once, as if for its first turn. */
export function conversationIdsOf(trial: Trial): string[] {
  const judges = Array.from({ length: trial.progress.turn + 1 }, (_, turn) =>
    judgeConversationOf(trial, turn),
  );
  return [agentConversationOf(trial), userConversationOf(trial), ...judges].map(({ id }) => id);
}

export function turnIdIn(conversation: ConversationKey, turn: number): string {
  return derivedId(conversation.id, 'turn', turn);
}

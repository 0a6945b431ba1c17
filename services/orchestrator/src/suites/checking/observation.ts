import type { Failure, Turn } from '#contracts';
import type { JsonObject } from '#json';

export interface ObservedCall {
  tool: string;
  arguments: JsonObject;
  error?: Failure;
  /** The case has a result for it with this very error, so the error is a part of the story. */
  isErrorScripted: boolean;
  /** It has run a workflow, a model or an agent, whose error it may have passed on. */
  hasNestedWork: boolean;
  /** Who made it. A nested call was made inside another call's workflow or agent. */
  source: 'turn' | 'on_start' | 'nested';
  isIdempotent: boolean;
}

export interface ObservedTurn extends Pick<Turn, 'id' | 'status' | 'error' | 'output'> {
  isNested: boolean;
}

/** What a trial's conversation did for one turn of its case, with the follow-ups and nested work. */
export interface Observation {
  /** In the order in which they were made, the nested ones last. */
  calls: ObservedCall[];
  turns: ObservedTurn[];
  /** The agent's state afterwards. */
  state: string | null;
}

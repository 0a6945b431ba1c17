import { type BuiltinName, BUILTINS } from '#contracts';
import type { Json, JsonObject } from '#json';
import { checkValue, describeProblems } from '#schema';
import { InvalidArguments } from '../../calls/failures';
import type { CallContext, PreparedRequest } from '../target';

/** What a tool that reaches nothing is told of a call. */
export type LocalCall = Pick<CallContext, 'input' | 'timeZone' | 'now'>;

type Compute = (config: JsonObject, call: LocalCall) => Json;

export interface BuiltinTool {
  /** Set if it reaches nothing, and so may run in a test. */
  compute?: Compute;
  /** Its prepared requests have a `lookUp`. */
  canLookUp?: boolean;
  /** `config` has its placeholders filled. */
  prepare(config: JsonObject, call: CallContext): PreparedRequest;
}

/** For a tool that sends nothing. */
export function localTool(compute: Compute): BuiltinTool {
  return {
    compute,
    prepare(config, call) {
      const output = compute(config, call);
      return { send: () => Promise.resolve({ kind: 'succeeded', output }) };
    },
  };
}

/** A tool may state parameters of its own, which need not promise what the built-in relies on. */
export function checkedArguments<T>(name: BuiltinName, { input }: LocalCall): T {
  const problems = checkValue(BUILTINS[name].parameters, input);
  if (problems.length > 0) throw new InvalidArguments(describeProblems(problems), problems);
  return input as T;
}

import { type BuiltinName, BUILTINS } from '#contracts';
import type { Json, JsonObject } from '#json';
import { checkValue, describeProblems } from '#schema';
import { UnsendableCall } from '../../calls/failures';
import type { CallContext, PreparedRequest } from '../target';

export interface BuiltinTool {
  /** Its prepared requests have a `lookUp`. */
  canLookUp?: boolean;
  /** `config` has its placeholders filled. */
  prepare(config: JsonObject, call: CallContext): PreparedRequest;
}

/** For a tool that sends nothing. */
export function immediateResult(output: Json): PreparedRequest {
  return { send: () => Promise.resolve({ kind: 'succeeded', output }) };
}

/** A tool may state parameters of its own, which need not promise what the built-in relies on. */
export function checkedArguments<T>(name: BuiltinName, { input }: CallContext): T {
  const problems = checkValue(BUILTINS[name].parameters, input);
  if (problems.length > 0) throw new UnsendableCall('invalid_arguments', describeProblems(problems));
  return input as T;
}

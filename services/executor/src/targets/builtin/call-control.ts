import { textOf } from '#json';
import { type BuiltinTool, immediateResult } from './builtin-tool';

// These only report. The conversation acts when it sees that one has succeeded.

export const endCall: BuiltinTool = { prepare: () => immediateResult({ ended: true }) };

/** The tool's `outputs.variables` says which of the arguments become variables. */
export const setVariables: BuiltinTool = { prepare: (_config, { input }) => immediateResult(input) };

export const transferCall: BuiltinTool = {
  prepare: ({ number = '' }) => immediateResult({ number: textOf(number) }),
};

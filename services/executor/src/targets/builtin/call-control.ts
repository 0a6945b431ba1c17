import { textOf } from '#json';
import { localTool } from './builtin-tool';

// These only report. The conversation acts when it sees that one has succeeded.

export const endCall = localTool(() => ({ ended: true }));

/** The tool's `outputs.variables` says which of the arguments become variables. */
export const setVariables = localTool((_config, { input }) => input);

export const transferCall = localTool(({ number = '' }) => ({ number: textOf(number) }));

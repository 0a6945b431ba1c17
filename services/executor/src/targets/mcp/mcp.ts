import type { McpTarget, Outputs } from '#contracts';
import { isJsonObject, type JsonObject } from '#json';
import { askMcpServer, callMcpTool, KnownServers, type McpOutcome, mcpOutput, needsInput } from '#mcp';
import type { AttemptResult } from '../../calls/attempt-result';
import { httpResult, outputOf } from '../http-result';
import type { AttemptContext, TargetSender } from '../target';
import { headersOf } from '../webhook/webhook-request';
import { fillUrl, splitUrl } from '../webhook/webhook-url';

const INTERNAL_ERROR = -32603;
const ADVICE = new Map([
  [-32020, " The tool's parameters differ from the server's in x-mcp-header: refresh its import."],
  [-32021, ' It needs a capability that Toolbus does not have, such as asking a person or a model.'],
  [-32022, ' It speaks no version of MCP that Toolbus does.'],
]);

const servers = new KnownServers();

export const mcp: TargetSender<McpTarget> = {
  prepare(target, call) {
    const url = fillUrl(splitUrl(target.url), call.scope, call.budget);
    const given = headersOf(target, call);
    const { parameters, outputs } = call.tool;
    return {
      async send(attempt) {
        const { egress, onBodyProgress, traceparent, timeoutMs, signal } = attempt;
        const headers = { ...given, 'idempotency-key': call.idempotencyKey, traceparent };
        const memory = servers.memoryOf(url, given);
        const outcome = await askMcpServer(
          { egress, onBodyProgress, url, headers, timeoutMs, signal, memory },
          (ask) => callMcpTool(ask, { name: target.tool, arguments: call.input, parameters, traceparent }),
        );
        return outcome.type === 'result'
          ? toolResult(outcome.result, attempt, outputs)
          : failureOf(outcome, outputs);
      },
    };
  },
};

async function toolResult(
  result: JsonObject,
  attempt: AttemptContext,
  outputs?: Outputs,
): Promise<AttemptResult> {
  if (needsInput(result)) return inputFailure(result);
  const output = await mcpOutput(result, {
    readText: (text) => outputOf({ text, truncated: false }, Boolean(outputs?.hidden?.length)),
    storeFile: attempt.storeFile,
  });
  if (result.isError !== true) return { kind: 'succeeded', output };
  return { kind: 'refused', output, error: { code: 'tool_error', message: 'The tool reported an error.' } };
}

function inputFailure({ inputRequests }: JsonObject): AttemptResult {
  if (isJsonObject(inputRequests) && Object.keys(inputRequests).length > 0) {
    const message = 'The MCP server asks for input before it goes on, which Toolbus cannot give.';
    return { kind: 'refused', output: inputRequests, error: { code: 'input_required', message } };
  }
  const message = 'The MCP server kept putting off its result.';
  return { kind: 'unknown', error: { code: 'input_required', message } };
}

/** Classifies a failed exchange for the retry policy. */
async function failureOf(
  outcome: Exclude<McpOutcome, { type: 'result' }>,
  outputs?: Outputs,
): Promise<AttemptResult> {
  if (outcome.type === 'changed') {
    const message = 'The MCP server did not read the call, as it has changed its version of the protocol.';
    return { kind: 'not_accepted', error: { code: 'mcp_error', message } };
  }
  const failure =
    outcome.type === 'http' ? await httpResult(outcome.exchange, outputs) : protocolFailure(outcome.error);
  if (outcome.asked || failure.kind === 'succeeded' || failure.kind === 'refused') return failure;
  // The session never opened, so the tool did not run.
  return { ...failure, kind: 'not_accepted' };
}

function protocolFailure(error: JsonObject): AttemptResult {
  const code = Number(error.code);
  const message = `The MCP server answered with the error ${code}.${ADVICE.get(code) ?? ''}`;
  return {
    kind: code === INTERNAL_ERROR ? 'server_error' : 'refused',
    output: error,
    error: { code: 'mcp_error', message },
  };
}

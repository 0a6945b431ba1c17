import type { McpTarget, Outputs } from '#contracts';
import { isJsonObject, type Json, type JsonObject, mapValues, withoutKeys } from '#json';
import { askMcpServer, type McpOutcome } from '#mcp';
import type { AttemptResult } from '../../calls/attempt-result';
import { httpResult, outputOf } from '../http-result';
import type { TargetSender } from '../target';
import { headersOf } from '../webhook/webhook-request';
import { fillUrl, splitUrl } from '../webhook/webhook-url';

const INTERNAL_ERROR = -32603;

export const mcp: TargetSender<McpTarget> = {
  prepare(target, call) {
    const url = fillUrl(splitUrl(target.url), call.scope, call.budget);
    const given = headersOf(target, call);
    return {
      async send({ egress, onBodyProgress, traceparent, timeoutMs, signal }) {
        const headers = { ...given, 'idempotency-key': call.idempotencyKey, traceparent };
        const params = { name: target.tool, arguments: call.input, _meta: { traceparent } };
        const outcome = await askMcpServer(
          { egress, onBodyProgress, url, headers, timeoutMs, signal },
          (ask) => ask('tools/call', params),
        );
        return attemptResult(outcome, call.tool.outputs);
      },
    };
  },
};

/** Classifies an MCP exchange for the retry policy. */
async function attemptResult(outcome: McpOutcome, outputs?: Outputs): Promise<AttemptResult> {
  if (outcome.type === 'result') {
    const output = await mcpOutput(outcome.result, Boolean(outputs?.hidden?.length));
    if (outcome.result.isError !== true) return { kind: 'succeeded', output };
    return { kind: 'refused', output, error: { code: 'tool_error', message: 'The tool reported an error.' } };
  }
  const failure =
    outcome.type === 'http' ? await httpResult(outcome.exchange, outputs) : protocolFailure(outcome);
  if (outcome.asked || failure.kind === 'succeeded' || failure.kind === 'refused') return failure;
  // The session never opened, so the tool did not run.
  return { ...failure, kind: 'not_accepted' };
}

function protocolFailure({ error }: Extract<McpOutcome, { type: 'error' }>): AttemptResult {
  return {
    kind: error.code === INTERNAL_ERROR ? 'server_error' : 'refused',
    output: error,
    error: { code: 'mcp_error', message: `The MCP server answered with the error ${Number(error.code)}.` },
  };
}

/** A tool's result as one value. Text that holds JSON is parsed, so that hidden paths and templates reach into it. */
async function mcpOutput({ structuredContent, content }: JsonObject, hasHiddenPaths: boolean): Promise<Json> {
  if (structuredContent !== undefined && structuredContent !== null) return structuredContent;
  const values: Json[] = [];
  for (const block of (Array.isArray(content) ? content : []).filter(isJsonObject)) {
    values.push(
      block.type === 'text' && typeof block.text === 'string'
        ? await outputOf({ text: block.text, truncated: false }, hasHiddenPaths)
        : withoutBinary(block),
    );
  }
  if (values.length <= 1) return values[0] ?? null;
  return values.every((value) => typeof value === 'string') ? values.join('\n') : values;
}

/** Base64 would only fill a model's context. */
function withoutBinary(block: JsonObject): JsonObject {
  return mapValues(withoutKeys(block, ['annotations', '_meta']), (value, key) => {
    if (key === 'resource' && isJsonObject(value)) return withoutBinary(value);
    const isBinary = (key === 'data' || key === 'blob') && typeof value === 'string';
    return isBinary ? `[left out: ${Buffer.byteLength(value, 'base64')} bytes]` : value;
  });
}

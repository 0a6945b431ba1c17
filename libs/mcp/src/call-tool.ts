import { setTimeout as sleep } from 'node:timers/promises';
import { isJsonObject, type JsonObject } from '#json';
import { parameterHeaders } from './parameter-headers';
import type { Ask } from './session';

const MAX_ROUNDS = 10;
const ROUND_PAUSE_MS = 250;

export interface McpCall {
  name: string;
  arguments: JsonObject;
  /** Says which arguments are repeated in headers. */
  parameters: JsonObject;
  traceparent: string;
}

/** Whether a result only asks for more, such as a person's answer, before the tool can end. */
export function needsInput(result: JsonObject): boolean {
  return result.resultType === 'input_required';
}

/** Calls a tool. A server that only hands back its `requestState` is given it again, which continues the same call. */
export async function callMcpTool(ask: Ask, call: McpCall): Promise<JsonObject> {
  const params = { name: call.name, arguments: call.arguments, _meta: { traceparent: call.traceparent } };
  const headers = parameterHeaders(call.parameters, call.arguments);
  let result = await ask('tools/call', params, headers);
  for (let round = 1; round < MAX_ROUNDS && needsInput(result); round++) {
    const { inputRequests, requestState } = result;
    const asksAnything = isJsonObject(inputRequests) && Object.keys(inputRequests).length > 0;
    if (asksAnything || typeof requestState !== 'string') break;
    await sleep(ROUND_PAUSE_MS);
    result = await ask('tools/call', { ...params, requestState }, headers);
  }
  return result;
}

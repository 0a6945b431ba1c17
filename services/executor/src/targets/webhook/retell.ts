import { createHmac } from 'node:crypto';
import type { RetellFormat } from '#contracts';
import { entriesOf, isJsonObject, type JsonObject, objectOf, textOf } from '#json';
import { fillStrictText, type InsertBudget } from '#placeholders';

/** The body that Retell sends to a custom function. A call outside a conversation goes by `callId`. */
export function retellBody(
  { name, agent_id }: RetellFormat,
  args: JsonObject,
  scope: JsonObject,
  callId: string,
): JsonObject {
  const { conversation_id = callId, from, to } = isJsonObject(scope.system) ? scope.system : {};
  // An imported agent gives an unset variable its own placeholder as a default.
  const variables = entriesOf(isJsonObject(scope.vars) ? scope.vars : {})
    .filter(([key, value]) => value !== null && value !== `{{${key}}}`)
    .map(([key, value]): [string, string] => [key, textOf(value)]);
  const call = {
    call_id: conversation_id,
    call_type: from === undefined ? 'web_call' : 'phone_call',
    call_status: 'ongoing',
    ...(agent_id !== undefined && { agent_id }),
    ...(from !== undefined && { from_number: from, to_number: to ?? '' }),
    retell_llm_dynamic_variables: objectOf(variables),
    metadata: {},
    transcript: '',
    transcript_object: [],
  };
  return { name, args, call };
}

/** Gives the headers for a body, signed at that moment. Throws `MissingVariable` at once. */
export function retellSigner(
  format: RetellFormat | undefined,
  scope: JsonObject,
  budget: InsertBudget,
): (body: string) => Record<string, string> {
  if (format?.api_key === undefined) return () => ({});
  const key = fillStrictText(format.api_key, scope, undefined, budget).trim();
  return (body) => {
    const timestamp = String(Date.now());
    const digest = createHmac('sha256', key).update(body).update(timestamp).digest('hex');
    return { 'x-retell-signature': `v=${timestamp},d=${digest}` };
  };
}

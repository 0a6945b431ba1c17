import { createHmac } from 'node:crypto';
import type { RetellFormat } from '#contracts';
import type { BodySigner } from '#egress';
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

/** Makes the signers for a body, which are none without an `api_key`. Throws `MissingVariable` at once. */
export function retellSigners(
  format: RetellFormat | undefined,
  scope: JsonObject,
  budget: InsertBudget,
): () => BodySigner[] {
  if (format?.api_key === undefined) return () => [];
  const key = fillStrictText(format.api_key, scope, undefined, budget).trim();
  return () => {
    const hmac = createHmac('sha256', key);
    const headers = (): Record<string, string> => {
      const timestamp = String(Date.now());
      return { 'x-retell-signature': `v=${timestamp},d=${hmac.update(timestamp).digest('hex')}` };
    };
    return [{ update: (piece) => void hmac.update(piece), headers }];
  };
}

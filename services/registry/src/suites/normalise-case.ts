import { DateTime } from 'luxon';
import { invalidField, LIMITS, Name } from '#contracts';
import type { CaseResult, CaseTurn, Content, Expectation, InputPart, SuiteCase } from '#contracts';
import { checkedParts } from '#files';
import { type JsonObject, stringifyJson } from '#json';

const RFC_3339 = /^\d{4}-\d\d-\d\dT([01]\d|2[0-3]):\d\d:\d\d(\.\d{1,9})?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$/;
const TOOL_NAME = new RegExp(Name.pattern!);

/** Tools and states are not looked up: a case may be written for a draft, or before what it tests. */
export function normaliseCase(given: SuiteCase, at: string): SuiteCase {
  const { turns, now, variables, expect, results = [], approvals = {} } = given;
  checkForm(given, at);
  if (now !== undefined && !(RFC_3339.test(now) && DateTime.fromISO(now).isValid))
    throw invalidField(`${at}.now`, 'must be an RFC 3339 time that exists, such as 2027-01-31T09:30:00Z');
  checkVariables(variables, `${at}.variables`);
  checkExpectation(expect, `${at}.expect`);
  results.forEach((result, index) => checkResult(result, `${at}.results[${index}]`));
  if (!Object.keys(approvals).every((tool) => TOOL_NAME.test(tool)))
    throw invalidField(`${at}.approvals`, `must have tools' names as its keys: ${Name.description}`);
  if (!turns) return given;
  return { ...given, turns: turns.map((turn, index) => normaliseTurn(turn, `${at}.turns[${index}]`)) };
}

function checkForm({ turns, simulate, expect }: SuiteCase, at: string): void {
  if (turns && simulate) throw invalidField(`${at}.simulate`, 'cannot be given with turns; keep one of them');
  if (!turns && !simulate) throw invalidField(`${at}.turns`, 'is required, or else simulate');
  if (turns && expect)
    throw invalidField(`${at}.expect`, 'belongs to a case with simulate; give each turn its own expect');
  if (simulate && !expect) throw invalidField(`${at}.expect`, 'is required with simulate');
}

function checkVariables(variables: JsonObject | undefined, field: string): void {
  if (variables && Buffer.byteLength(stringifyJson(variables)) > LIMITS.variablesBytes)
    throw invalidField(field, `must be at most ${LIMITS.variablesBytes} bytes as JSON`);
}

function checkExpectation({ calls = [], never = [] }: Expectation = {}, at: string): void {
  const expected = new Set(calls.map(({ tool }) => tool));
  const index = never.findIndex((tool) => expected.has(tool));
  if (index >= 0)
    throw invalidField(`${at}.never[${index}]`, `is "${never[index]}", which calls expects; no run can pass`);
}

function checkResult({ output, error }: CaseResult, at: string): void {
  if (output !== undefined && error !== undefined)
    throw invalidField(`${at}.error`, 'cannot be given with output; keep one of them');
  if (output === undefined && error === undefined)
    throw invalidField(`${at}.output`, 'is required, or else error');
}

function normaliseTurn(turn: CaseTurn, at: string): CaseTurn {
  checkVariables(turn.variables, `${at}.variables`);
  checkExpectation(turn.expect, `${at}.expect`);
  const choice = turn.tool_choice;
  if (typeof choice === 'object' && (!choice[choice.type] || (choice.function && choice.allowed_tools)))
    throw invalidField(`${at}.tool_choice`, `must have ${choice.type} beside its type, and nothing else`);
  const messages = turn.messages?.map((given, index) => {
    const field = `${at}.messages[${index}]`;
    const message = withParts(given, 'content', field);
    if (message.content === undefined && !message.parts)
      throw invalidField(`${field}.content`, 'is required');
    if (message.role !== 'user' && message.parts?.some(({ type }) => type === 'file'))
      throw invalidField(`${field}.role`, 'must be "user" in a message that holds a file');
    return message;
  });
  return { ...withParts(turn, 'input', at), ...(messages && { messages }) };
}

/** Moves a list from the field `key` to `parts`, where every API can show it. */
function withParts<Key extends string, Holder extends { [K in Key]?: Content } & { parts?: InputPart[] }>(
  holder: Holder,
  key: Key,
  at: string,
): Holder {
  const { [key]: content, ...rest } = holder;
  // Over gRPC, a message that has only parts arrives with an empty text.
  if (content && holder.parts)
    throw invalidField(`${at}.parts`, `cannot be given with ${key}; put the text in a part`);
  const [list, field] = Array.isArray(content) ? [content, `${at}.${key}`] : [holder.parts, `${at}.parts`];
  if (!list) return holder;
  const parts = checkedParts(list, field);
  const stored = parts.findIndex(({ file_id }) => file_id !== undefined);
  if (stored >= 0) {
    throw invalidField(
      `${field}[${stored}].file_id`,
      'cannot be used in a case, which outlives stored files; give media_type and data',
    );
  }
  return { ...rest, parts } as Holder;
}

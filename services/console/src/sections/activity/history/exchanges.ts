import {
  awaitsPerson,
  type Call,
  type FileSummary,
  handoffToolName,
  hasCallEnded,
  type Message,
  SEARCH_TOOL_NAME,
  transitionToolName,
  type Turn,
} from '#contracts';
import { isJsonObject, JsonError, parseJson, textOf } from '#json';
import type { EventLog, Happening, TurnLog } from './event-log';

type Content =
  | Exclude<Happening, { kind: 'call' }>
  | { kind: 'user' | 'system'; text: string; files?: FileSummary[] }
  /** `resultOf` is set where the text is that call's direct or template result. */
  | { kind: 'text'; text: string; resultOf?: Call }
  | { kind: 'call'; call: Call }
  | { kind: 'earlier_call'; id: string; tool: string; files?: FileSummary[] };
export type Step = Content & { key: string };

/** A turn, or messages that were appended or that a fork began with. */
export interface Exchange {
  key: string;
  turn?: Turn;
  number?: number;
  steps: Step[];
}

const BETWEEN_TEXTS = '\n\n';

/** Merges events with messages, since only messages have the user's input and the position of calls in the text. */
export function exchangesOf(log: EventLog, messages: readonly Message[]): Exchange[] {
  const byTurn = new Map(log.turns.map(({ turn }) => [turn.id, [] as Message[]]));
  const loose: Message[] = [];
  for (const message of messages) {
    if (message.role !== 'tool') (byTurn.get(message.turn_id ?? '') ?? loose).push(message);
  }
  const replies = new Map(messages.map((message) => [message.tool_call_id, message]));
  const results = [...log.calls.values()].filter(({ text }) => text?.includes('!['));
  const exchanges: Exchange[] = [];
  const addLoose = (count: number): void => {
    const key = `history-${loose.length}`;
    const taken = loose.splice(0, count < 0 ? loose.length : count);
    const steps = keyed(taken.flatMap((message) => contentsOfMessage(message, replies)));
    if (steps.length > 0) exchanges.push({ key, steps });
  };
  log.turns.forEach((turnLog, index) => {
    const { turn } = turnLog;
    const own = byTurn.get(turn.id)!;
    const start = own[0]?.created_at ?? turn.created_at;
    addLoose(loose.findIndex(({ created_at }) => created_at > start));
    const contents = contentsOfTurn(turnLog, own, log.calls).flatMap((content) =>
      content.kind === 'text' ? withResultsApart(content.text, results) : [content],
    );
    if (log.hasGap && !turn.finished_at && !hasOpenCall(contents)) contents.push({ kind: 'text', text: '…' });
    const isWaiting = turnLog.turn.status === 'running' && waitsForPerson(contents);
    const shown = isWaiting ? { ...turn, status: 'waiting' as const } : turn;
    exchanges.push({ key: turn.id, turn: shown, number: index + 1, steps: keyed(contents) });
  });
  addLoose(-1);
  return exchanges;
}

/** `replies` has the tool messages, by the id of their call. */
function contentsOfMessage(message: Message, replies?: Map<string | undefined, Message>): Content[] {
  const { role, content: text, tool_calls = [] } = message;
  const files = filesOf(message);
  const said: Content =
    role === 'user' || role === 'system' ? { kind: role, text, files } : { kind: 'text', text };
  const calls = tool_calls.map(({ id, name, arguments: { query } }): Content => {
    const [state, agent] = [transitionToolName(''), handoffToolName('')];
    if (name.startsWith(state)) return { kind: 'state', state: name.slice(state.length) };
    if (name.startsWith(agent)) return { kind: 'agent', agent: name.slice(agent.length) };
    const reply = replies?.get(id);
    const tools = name === SEARCH_TOOL_NAME && reply && namesFoundIn(reply);
    if (tools) return { kind: 'found', tools, query: textOf(query ?? '') };
    return { kind: 'earlier_call', id, tool: name, files: reply && filesOf(reply) };
  });
  return text || files ? [said, ...calls] : calls;
}

function filesOf({ parts }: Message): FileSummary[] | undefined {
  return parts?.flatMap(({ file_id: id, media_type = '', size = 0, name }) =>
    id ? { id, media_type, size, name } : [],
  );
}

/** Gives nothing for a search that was refused, as its reply is a sentence. */
function namesFoundIn({ content }: Message): string[] | undefined {
  try {
    const reply = parseJson(content);
    if (!isJsonObject(reply) || !Array.isArray(reply.tools)) return undefined;
    return reply.tools.filter(isJsonObject).map(({ name = '' }) => textOf(name));
  } catch (error) {
    if (error instanceof JsonError) return undefined;
    throw error;
  }
}

function contentsOfTurn(log: TurnLog, messages: Message[], calls: EventLog['calls']): Content[] {
  const replies = messages.filter(({ role }) => role === 'assistant');
  const output = log.turn.finished_at ? log.turn.output : outputSoFar(log, replies);
  const asked = placesOfRequests(output, replies);
  const contents = messages
    .filter(({ role }) => role !== 'assistant')
    .flatMap((message) => contentsOfMessage(message));
  let shown = 0;
  const showUpTo = (end: number): void => {
    const text = output.slice(shown, end).replace(/^\n+/, '');
    if (text.trim()) contents.push({ kind: 'text', text });
    shown = Math.max(shown, end);
  };
  for (const happening of log.happenings) {
    const request = asked.findIndex((each) => isAnswerTo(each, happening));
    const isStreamedWhole = output.startsWith(log.streamed.slice(0, happening.at));
    // Tools are offered before the model writes, but the event comes only with its reply.
    const isOffer = happening.kind === 'found' && happening.query === undefined;
    if (happening.kind === 'ended') showUpTo(output.length);
    else if (request >= 0) showUpTo(asked.splice(request, 1)[0]!.at);
    else if (!isOffer && isStreamedWhole && isBetweenTexts(output, happening.at)) showUpTo(happening.at);
    contents.push(happening.kind === 'call' ? { kind: 'call', call: calls.get(happening.id)! } : happening);
  }
  showUpTo(output.length);
  return contents;
}

/** After a reload or a lost connection, the stored replies stand in for the deltas that were missed. */
function outputSoFar({ streamed, happenings }: TurnLog, replies: Message[]): string {
  const stored = replies.flatMap(({ content }) => content || []).join(BETWEEN_TEXTS);
  if (streamed.startsWith(stored)) return streamed;
  const latest = streamed.slice(happenings.at(-1)?.at).trim();
  return stored.includes(latest) ? stored : stored + BETWEEN_TEXTS + latest;
}

interface Request {
  id: string;
  name: string;
  at: number;
}

function placesOfRequests(output: string, replies: Message[]): Request[] {
  let at = 0;
  return replies.flatMap(({ content, tool_calls = [] }) => {
    const start = output.indexOf(content, at);
    if (start >= 0) at = start + content.length;
    return tool_calls.map(({ id, name }) => ({ id, name, at }));
  });
}

function isAnswerTo({ id, name }: Request, happening: Happening): boolean {
  if (happening.kind === 'state') return name === transitionToolName(happening.state ?? '');
  if (happening.kind === 'agent') return name === handoffToolName(happening.agent);
  if (happening.kind === 'found') return name === SEARCH_TOOL_NAME && happening.query !== undefined;
  return happening.kind === 'call' && happening.id === id;
}

function isBetweenTexts(output: string, at: number): boolean {
  return at === output.length || output.startsWith(BETWEEN_TEXTS, at);
}

/** A result's images are trusted differently from a model's, so its text is a step of its own. */
function withResultsApart(text: string, results: Call[]): Content[] {
  const padded = BETWEEN_TEXTS + text + BETWEEN_TEXTS;
  for (const call of results) {
    const result = call.text!.replace(/^\n+/, '');
    const start = padded.indexOf(BETWEEN_TEXTS + result + BETWEEN_TEXTS);
    if (start < 0) continue;
    return [
      ...withResultsApart(text.slice(0, Math.max(0, start - BETWEEN_TEXTS.length)), results),
      { kind: 'text', text: result, resultOf: call },
      ...withResultsApart(text.slice(start + result.length + BETWEEN_TEXTS.length), results),
    ];
  }
  return text.trim() ? [{ kind: 'text', text }] : [];
}

function hasOpenCall(contents: Content[]): boolean {
  return contents.some((content) => content.kind === 'call' && !hasCallEnded(content.call.status));
}

function waitsForPerson(contents: Content[]): boolean {
  return contents.some((content) => content.kind === 'call' && awaitsPerson(content.call.status));
}

/** A step keeps its key, and so whether it is open, when others turn up before it. */
function keyed(contents: Content[]): Step[] {
  const counts = new Map<string, number>();
  return contents.map((content) => {
    const count = counts.get(content.kind) ?? 0;
    counts.set(content.kind, count + 1);
    return { ...content, key: `${content.kind}-${count}` };
  });
}

import type { EffectiveTool, Setup } from '#contracts';
import type { Json } from '#json';
import { placeholdersIn } from '#placeholders';
import type { HistoryMessage, NewMessage } from '../messages/history-message';
import { textParts } from '../messages/message';

const MINUTE_MS = 60_000;
/** Each time zone's offset is a multiple of this, so no period spans two hours or days. */
const PERIOD_MS = 15 * MINUTE_MS;
const TIME_OF_DAY = /^system\.(now|time|hour)$/;

const tellsTime = new WeakMap<Setup | EffectiveTool, boolean>();

function namesTimeOfDay(source: Setup | EffectiveTool): boolean {
  let names = tellsTime.get(source);
  if (names === undefined) {
    names = placeholdersIn(templatesOf(source) as Json).some((path) => TIME_OF_DAY.test(path));
    tellsTime.set(source, names);
  }
  return names;
}

function templatesOf(source: Setup | EffectiveTool): unknown[] {
  if ('parameters' in source) return [source.description, source.parameters];
  const { agent, tools, states, handoffs } = source;
  return [
    agent?.prompt,
    handoffs,
    agent?.states?.map(({ prompt, edges }) => [prompt, edges]),
    [...tools, ...states.flatMap((state) => state.tools)].map(templatesOf),
  ];
}

interface Clock {
  now: Date;
  /** The history came whole from a client, so its messages have no times of their own. */
  isUndated: boolean;
  /** A test's case has fixed the time, so it never moves on. */
  isFixed?: boolean;
  describe(time: Date): string;
}

/**
 * A time that changed with each request would void the provider's cache of all that follows it. So the prompt's
 * time stays for a quarter of an hour, and notes in the history say how it has moved on.
 */
export function withSteadyTime(
  setup: Setup,
  history: readonly HistoryMessage[],
  clock: Clock,
  foundTools: readonly EffectiveTool[] = [],
): { promptTime: Date; messages: readonly NewMessage[] } {
  const { now } = clock;
  if (clock.isFixed || ![setup, ...foundTools].some(namesTimeOfDay))
    return { promptTime: now, messages: history };
  const periodStart = now.getTime() - (now.getTime() % PERIOD_MS);
  const noteOf = (time: number): NewMessage => ({
    role: 'system',
    parts: textParts(`It is now ${clock.describe(new Date(time))}.`),
  });
  if (clock.isUndated) {
    if (!history.some(({ role }) => role === 'assistant')) return { promptTime: now, messages: history };
    return { promptTime: new Date(periodStart), messages: [...history, noteOf(now.getTime())] };
  }

  const timeOf = ({ createdAt }: HistoryMessage): number => Date.parse(createdAt);
  const first = history.find((message) => timeOf(message) >= periodStart);
  const promptTime = first ? new Date(timeOf(first)) : now;
  let told = promptTime.getTime();
  const messages = history.flatMap((message, position): NewMessage[] => {
    const awaitsReply = message.role !== 'assistant' && history[position + 1]?.role !== 'tool';
    if (!awaitsReply || timeOf(message) - told < MINUTE_MS) return [message];
    told = timeOf(message);
    return [message, noteOf(told)];
  });
  return { promptTime, messages };
}

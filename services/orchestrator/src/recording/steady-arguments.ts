import {
  entriesOf,
  type Json,
  jsonEquals,
  type JsonObject,
  objectOf,
  ownValue,
  runAtOnce,
  textOf,
} from '#json';
import { REDACTED } from '#placeholders';
import type { StandIns } from '#visibility';
import { filesOfParts } from '../messages/message';
import { callsAtAnyDepth, type PastCall, type Transcript, turnsAtAnyDepth } from './transcript';

const DATE_TIMES = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)/g;
/** `{system.now}` is given to the second. */
const CLOCK_MARGIN_MS = 1000;

/** As it stands in JSON. */
const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);

/** Picks the arguments that a replay can be expected to give again. */
export class SteadyArguments {
  /** A replay has other ids, and no credentials. */
  private readonly changingTexts: string[];
  /** What the models in workflows have written, which the nodes after them pass on. */
  private readonly generatedTexts: string[];
  private readonly startMs: number;
  /** For each nested call, all the calls of its top-level turn. */
  private readonly neighbours = new Map<PastCall, PastCall[]>();

  constructor(
    { history, turns }: Transcript,
    private readonly standIns: StandIns,
  ) {
    const files = history.flatMap(({ role, parts }) => (role === 'user' ? filesOfParts(parts) : []));
    const ids = [
      ...turnsAtAnyDepth(turns).map(({ conversation_id }) => conversation_id),
      ...files.map(({ id }) => id),
    ];
    this.changingTexts = [...new Set(ids), REDACTED].map(escaped);
    this.generatedTexts = callsAtAnyDepth(turns)
      .flatMap(({ nested, record: { call } }) =>
        nested && call.tool_version === null && typeof call.output === 'string' ? call.output || [] : [],
      )
      .map(escaped);
    this.startMs = Date.parse(turns[0]!.created_at) - CLOCK_MARGIN_MS;
    for (const turn of turns) {
      const all = callsAtAnyDepth([turn]);
      for (const call of all) if (!turn.calls.includes(call)) this.neighbours.set(call, all);
    }
  }

  /** A nested call is not checked, so it gets only those that tell it from its turn's other calls of the tool. */
  of(past: PastCall): JsonObject {
    const { call, inputs } = past.record;
    const neighbours = this.neighbours.get(past)?.filter(({ record }) => record.call.tool === call.tool);
    const tellsApart = (name: string, value: Json): boolean =>
      neighbours?.some(({ record }) => !jsonEquals(ownValue(record.call.arguments, name), value)) ?? true;
    return objectOf(
      entriesOf(call.arguments).filter(
        ([name, value]) =>
          Object.hasOwn(past.given, name) &&
          ownValue(inputs, name)?.visible !== false &&
          tellsApart(name, value) &&
          this.isSteady(objectOf([[name, value]]), past),
      ),
    );
  }

  private isSteady(argument: JsonObject, { record: { call, scope } }: PastCall): boolean {
    const text = textOf(argument);
    const isOfTheTime = (time: string): boolean =>
      Date.parse(time) >= this.startMs && Date.parse(time) <= Date.parse(call.created_at) + CLOCK_MARGIN_MS;
    const changing = scope.system.nested_in
      ? [...this.changingTexts, ...this.generatedTexts]
      : this.changingTexts;
    return (
      !changing.some((each) => text.includes(each)) &&
      !text.match(DATE_TIMES)?.some(isOfTheTime) &&
      jsonEquals(runAtOnce(this.standIns.replace(argument)), argument)
    );
  }
}

import type { CallRecord, HiddenValue, VariableMarks, VariableRestrictions } from '#contracts';
import { type Json, type JsonObject, ownValue, parseStoredJson, type Steps, textOf } from '#json';
import { placeholdersIn, REDACTED } from '#placeholders';
import { userViewOf } from '../call-result/call-views';
import { FIELD_NAME } from '../call-result/echoes';
import { splitByPaths } from '../call-result/hidden-paths';
import { visibleToModel } from '../restricted';
import { hiddenValuesAt, restrictVariables } from '../variables';
import { EchoIndex } from './echo-index';
import { type NamedScalar, scalarsIn } from './scalars';
import { SearchBudget } from './search-budget';

/** Such as "open" or "metric", which a text may well hold by chance. */
const PLAIN_WORD = /^\p{L}{1,7}$/u;
const FROM_THE_START = -1;

/** What is hidden in one call's result, beside the values that are sought everywhere. */
export interface CallSecrecy {
  visibleOutput: Json;
  /** Its hidden inputs, which the output may echo. */
  inOutput: NamedScalar[];
  /** Those and its hidden outputs. */
  inError: NamedScalar[];
}

interface Entry {
  /** The variables and arguments that hold it, by name. From those it can have got anywhere. */
  copies: Map<string | undefined, NamedScalar>;
  /** When it was first hidden. */
  since: number;
  wasSaidBefore?: boolean;
}

/** The variables without those that fill a hidden input or a credential. */
export function visibleVariables(values: JsonObject, marks: VariableMarks): JsonObject {
  return visibleToModel(restrictVariables(values, marks));
}

/** Collects all that a conversation hides from its models. `time` is any number that rises as it goes on. */
export class HiddenValues {
  /** For every search for these values. */
  readonly budget = new SearchBudget();
  private readonly entries = new Map<string, Entry>();
  private readonly definedWords = new Set<string>();

  /** A key that a definition names is a field's name, whatever it looks like. */
  addDefinition(definition: Json): void {
    for (const word of textOf(definition).split(/[^\w$@-]+/)) this.definedWords.add(word);
  }

  readonly isNamedInDefinitions = (key: string): boolean => this.definedWords.has(key);

  readonly isDataKey = (key: string): boolean => !FIELD_NAME.test(key) && !this.isNamedInDefinitions(key);

  has(text: string): boolean {
    return this.entries.has(text.trim());
  }

  /** Adds those that fill a hidden input or a credential. */
  addVariables(values: JsonObject, restrictions: VariableRestrictions, time: number): void {
    const { hidden_inputs, credentials, shown_variables } = restrictions;
    const marked = (marks: VariableRestrictions): NamedScalar[] =>
      this.scalarsOf(hiddenValuesAt(['vars'], values, marks));
    const inputs = marked({ hidden_inputs, shown_variables });
    // One that no tool has given came from the client.
    this.add(
      inputs.filter(({ value }) => !this.has(textOf(value))),
      FROM_THE_START,
      true,
    );
    this.add(inputs, time, true);
    this.add(marked({ credentials }), FROM_THE_START, true);
  }

  *addCall(record: CallRecord, time: number): Steps<CallSecrecy> {
    const { call, scope, inputs = {}, outputs } = record;
    this.addDefinition(outputs ?? null);
    this.addVariables(scope.variables, scope, time);

    const hiddenInputs = Object.entries(inputs).filter(([, input]) => input.visible === false);
    const templates = this.scalarsOf(
      hiddenInputs.map(([name, input]) => ({ name, value: input.default ?? null })),
    );
    const constants = templates.filter(({ value }) => placeholdersIn(value).length === 0);
    const sources = placeholdersIn(templates.map(({ value }) => value));
    const parties = (['from', 'to'] as const)
      .filter((party) => sources.includes('system') || sources.includes(`system.${party}`))
      .map((name) => ({ name, value: scope.system[name] ?? null }));
    this.add(constants, time, false);
    this.add(this.scalarsOf(parties), FROM_THE_START, true);

    const { visible, hidden } = yield* splitByPaths(call.output, outputs?.hidden);
    const hiddenOutputs = this.scalarsOf(hidden.map((json) => ({ value: parseStoredJson<Json>(json) })));
    this.add(hiddenOutputs, time, false);
    yield;

    const { captured } = yield* userViewOf(record);
    const { captured: shown } = yield* userViewOf({ ...record, call: { ...call, output: visible } });
    const shownTexts = new Set(scalarsIn(shown).map(({ value }) => textOf(value)));
    const copies = [...scalarsIn(captured), ...this.scalarsOf(scope.hidden_values ?? [])].filter(
      ({ value }) => typeof value !== 'boolean' && this.has(textOf(value)) && !shownTexts.has(textOf(value)),
    );
    this.add(copies, time, true);
    this.addVariables(captured, { credentials: scope.credentials }, time);

    const sent = hiddenInputs.map(([name]) => ({ name, value: ownValue(call.arguments, name) ?? null }));
    const inOutput = this.scalarsOf(sent).filter(({ value }) => this.has(textOf(value)));
    return { visibleOutput: visible, inOutput, inError: [...inOutput, ...hiddenOutputs] };
  }

  /** A value that the user or the model said before a tool gave it is no secret of that tool's. Call this last. */
  *exceptSaid(sayings: { value: Json; time: number }[]): Steps<void> {
    const index = new EchoIndex(this.budget);
    for (const text of this.entries.keys()) index.add(text);
    for (const { value, time } of sayings) {
      for (const { text } of yield* index.find(textOf(value))) {
        const entry = this.entries.get(text);
        if (entry && time <= entry.since) entry.wasSaidBefore = true;
      }
    }
  }

  /** The others are replaced only where they are hidden, and in the result of their own call. */
  soughtEverywhere(): NamedScalar[] {
    return [...this.entries].flatMap(([text, { copies, wasSaidBefore }]) => {
      if (wasSaidBefore) return [];
      if (copies.size > 0) return [...copies.values()];
      return PLAIN_WORD.test(text) ? [] : [{ value: text }];
    });
  }

  private scalarsOf(values: HiddenValue[]): NamedScalar[] {
    return values.flatMap(({ name, value }) => scalarsIn(value, name, this.isDataKey));
  }

  private add(scalars: NamedScalar[], time: number, isCopied: boolean): void {
    for (const scalar of scalars) {
      const text = textOf(scalar.value).trim();
      if (text === '' || text === REDACTED) continue;
      const entry: Entry = this.entries.get(text) ?? { copies: new Map(), since: time };
      if (isCopied) entry.copies.set(scalar.name, scalar);
      entry.since = Math.min(entry.since, time);
      this.entries.set(text, entry);
    }
  }
}

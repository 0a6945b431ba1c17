import { IANAZone } from 'luxon';
import { type JsonObject, mergeObjects, objectOf, ownValue, textOf } from '#json';
import { placeholdersIn } from '#placeholders';
import type { ConfigReader } from './config-reader';

/** With one group, so that `split` gives text and names in turn. A name may hold another variable. */
const VARIABLE = /\{\{((?:[^{}]|\{\{[^{}]{1,128}\}\}){1,128})\}\}/g;
const CLOCK = /^current_(time|hour|calendar)(?:_(?!ms$)(.+))?$/;
const NAMED_ZONE = /\{\{\s*current_(?:time|hour|calendar)_([\w/+-]{1,64})\s*\}\}/g;
const OUR_PLACEHOLDER = /\{(?=(?:vars|system|secrets|connections|input)[.[}])/g;
const LEFT_BRACE = 'left_brace';

const SYSTEM = new Map([
  ['call_id', 'conversation_id'],
  ['chat_id', 'conversation_id'],
  ['user_number', 'from'],
  ['agent_number', 'to'],
]);
const NOT_SET =
  /^(?:(?:current|previous)_agent_state|session_(?:type|duration|duration_ms)|current_time_ms|direction|call_type)$/;

interface Place {
  part: ConfigReader;
  key: string;
  state?: string;
  /** Applied to the text between variables. */
  encode?: (text: string) => string;
  /** An unset variable must fail the call, and not stay as written. */
  mustBeSet?: boolean;
}

export function zoneNamedIn(text: string): string | undefined {
  return [...text.matchAll(NAMED_ZONE)].map(([, zone]) => zone!).find((zone) => IANAZone.isValidZone(zone));
}

export function isVariableName(name: string): boolean {
  return !/[.[]/.test(name) && placeholdersIn(`{${name}}`)[0] === name;
}

/** Rewrites Retell's `{{name}}` as placeholders, and gathers the agent's variables that those need. */
export class Variables {
  private readonly fallbacks = new Map<string, string>();
  private readonly mustBeSet = new Set<string>();

  constructor(
    private readonly defaults: JsonObject,
    private readonly timeZone: string,
  ) {}

  translate(text: string, place: Place): string {
    const convert = (piece: string, index: number): string =>
      index % 2 === 0 ? this.literal(piece, place) : this.placeholder(piece, place);
    return text.split(VARIABLE).map(convert).join('');
  }

  /** The text field `key` of a part, translated. */
  textAt(part: ConfigReader, key: string, state?: string): string | undefined {
    const text = part.text(key);
    return text ? this.translate(text, { part, key, state }) : undefined;
  }

  withDefaults(text: string): string {
    return text.replace(VARIABLE, (written, name: string) =>
      textOf(ownValue(this.defaults, name.trim()) ?? written),
    );
  }

  /** Retell leaves an unset variable as written, so that text is the default of one that has no other. */
  ofAgent(): JsonObject {
    const fallbacks = [...this.fallbacks].filter(([name]) => !this.mustBeSet.has(name));
    return mergeObjects(objectOf(fallbacks), this.defaults);
  }

  /** Inserted text is not scanned again, so a brace that comes from a variable stays a brace. */
  private literal(text: string, { encode }: Place): string {
    return (encode?.(text) ?? text).replace(OUR_PLACEHOLDER, () => {
      this.fallbacks.set(LEFT_BRACE, '{');
      return `{vars.${LEFT_BRACE}}`;
    });
  }

  private placeholder(written: string, place: Place): string {
    const report = (reason: string): void => place.part.report(place.key, `{{${written}}} ${reason}`);
    const name = this.withDefaults(written).trim();
    if (name !== written.trim()) report(`is fixed as {{${name}}}, because variables do not nest.`);

    const [, clock, zone = this.timeZone] = CLOCK.exec(name) ?? [];
    if (clock && ownValue(this.defaults, name) === undefined) {
      if (zone !== this.timeZone) report(`is given in the agent's time zone, ${this.timeZone}.`);
      return `{system.${clock}}`;
    }
    if (SYSTEM.has(name)) return `{system.${SYSTEM.get(name)}}`;
    if (name === 'system_timezone') return this.literal(this.timeZone, place);
    if (name === 'current_agent_state' && place.state) return this.literal(place.state, place);
    if (!isVariableName(name)) {
      report('stays as written: a variable\'s name may hold only letters, digits, "_" and "-".');
      return this.literal(`{{${written}}}`, place);
    }
    if (NOT_SET.test(name)) report('is not set by Toolbus. Pass it among the variables of the conversation.');
    if (place.mustBeSet) this.mustBeSet.add(name);
    this.fallbacks.set(name, `{{${name}}}`);
    return `{vars.${name}}`;
  }
}

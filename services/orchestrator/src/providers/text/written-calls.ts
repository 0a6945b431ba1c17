import { isJsonObject, type Json, type JsonObject, objectOf, ownValue, stringifyJson } from '#json';
import { argumentsIn, jsonIn, objectIn, textIn } from '../json-fields';
import { JsonScanner } from '../reply/json-scanner';
import {
  ARGUMENT_KEYS,
  CLOSING_MARKERS,
  DEEPSEEK_TAG_PREFIX,
  FENCES,
  IGNORED_KEYS,
  NAME_KEYS,
  OPENING_MARKERS,
  WRAPPER_KEYS,
} from './call-markup';
import { pythonArguments } from './python-arguments';

export interface WrittenCall {
  name: string;
  argumentsText: string;
}

/** The schema of each tool that may be called, by every name that the model may know it by. */
export type Callable = Map<string, JsonObject>;

const MARKERS = [...OPENING_MARKERS, ...CLOSING_MARKERS, ...FENCES];
const SEPARATORS = /[\s;,]+/y;
const XML_NAME = /<function=([^\s<>{]+)>?\s*|<invoke name="([^"]+)">\s*/y;
const XML_ARGUMENT =
  /<parameter(?:=| name=")([^">]+)"?(?: string="\w+")?>\n?([^]*?)\n?<\/parameter>\s*|<arg_key>([^<]+)<\/arg_key>\s*<arg_value>([^]*?)<\/arg_value>\s*/y;
/** Mistral, DeepSeek, Kimi and GLM write the name, a separator of their own, and then the arguments. */
const BARE_NAME =
  /(?:function<｜tool▁sep｜>)?([\w.-]+)(?::\d+)?\s*(?:\[ARGS\]|<｜tool▁sep｜>|<\|tool_call_argument_begin\|>|```json)?\s*/y;
const PYTHON_NAME = /[\s,]*([\w.-]+)\(/y;
const UNCLOSED_CALL = /\[?\s*\{\s*"name"\s*:\s*"([^"]+)"\s*,\s*"(?:arguments|parameters)"\s*:\s*/y;

/** A model that repeats a tool's definition writes its schema where arguments would be. */
function isSchema(value: Json | undefined): boolean {
  return objectIn(value).type === 'object' && isJsonObject(objectIn(value).properties);
}

/** Reads a text from start to end as calls. Each method gives nothing if the text is anything else. */
class CallParser {
  private at = 0;
  /** A marker has said that calls follow, so they may lack arguments, or braces around the name. */
  private isMarked = false;

  constructor(
    private readonly text: string,
    private readonly callable: Callable,
  ) {}

  parse(): WrittenCall[] | undefined {
    const groups: WrittenCall[][] = [];
    while (this.skipMarkup()) {
      const calls = this.readCalls();
      if (!calls?.length) return undefined;
      groups.push(calls);
    }
    return groups.length > 0 ? groups.flat() : undefined;
  }

  /** Says whether any text is left. */
  private skipMarkup(): boolean {
    for (;;) {
      this.take(SEPARATORS);
      const marker = MARKERS.find((candidate) => this.text.startsWith(candidate, this.at));
      if (!marker) return this.at < this.text.length;
      this.isMarked ||= OPENING_MARKERS.includes(marker);
      this.at += marker.length;
    }
  }

  private readCalls(): WrittenCall[] | undefined {
    if (this.take(/\[(?=\s*[\w.-]+\()/y)) return this.readPythonList();
    if ('{['.includes(this.text.charAt(this.at))) return this.readJson();
    const named = this.take(XML_NAME) ?? (this.isMarked ? this.take(BARE_NAME) : undefined);
    const name = this.toolNamed(named?.[1] ?? named?.[2]);
    if (!name) return undefined;
    const argumentsText = this.readArguments(name);
    return argumentsText === undefined ? undefined : [{ name, argumentsText }];
  }

  private readArguments(name: string): string | undefined {
    if (this.take(/\(/y)) return this.readPythonArguments();
    if (this.text[this.at] === '{') return this.takeJson() ?? this.takeRest();
    const properties = objectIn(this.callable.get(name)?.properties);
    const entries: [string, Json][] = [];
    for (let match = this.take(XML_ARGUMENT); match; match = this.take(XML_ARGUMENT)) {
      const [key = '', text = ''] = match[1] === undefined ? match.slice(3) : match.slice(1);
      const isText = [objectIn(ownValue(properties, key)).type].flat().includes('string');
      const value = isText ? undefined : jsonIn(text);
      entries.push([key, value === undefined ? text : value]);
    }
    // Without a closing marker, more arguments may have been cut off.
    const isClosed = CLOSING_MARKERS.some((marker) => this.text.startsWith(marker, this.at));
    return isClosed ? stringifyJson(objectOf(entries)) : undefined;
  }

  private readPythonList(): WrittenCall[] | undefined {
    const calls: WrittenCall[] = [];
    while (!this.take(/\s*\]/y)) {
      const name = this.toolNamed(this.take(PYTHON_NAME)?.[1]);
      const argumentsText = name && this.readPythonArguments();
      if (!name || !argumentsText) return undefined;
      calls.push({ name, argumentsText });
    }
    return calls;
  }

  private readPythonArguments(): string | undefined {
    const read = pythonArguments(this.text, this.at);
    const values = read && jsonIn(read.json);
    if (!read || values === undefined) return undefined;
    this.at = read.end;
    return stringifyJson(values);
  }

  private readJson(): WrittenCall[] | undefined {
    const json = this.takeJson();
    if (json !== undefined) return this.callsIn(jsonIn(json));
    // A call that was cut off is still no answer. Its arguments do not parse, so the model is told.
    const name = this.toolNamed(this.take(UNCLOSED_CALL)?.[1]);
    if (!name) return undefined;
    const rest = this.takeRest().trimEnd();
    return [{ name, argumentsText: (jsonIn(rest) === undefined ? rest : rest.slice(0, -1)) || '{' }];
  }

  private callsIn(value: Json | undefined): WrittenCall[] | undefined {
    if (Array.isArray(value)) {
      const groups = value.map((item) => this.callsIn(item));
      return groups.every((group) => group !== undefined) ? groups.flat() : undefined;
    }
    const object = objectIn(value);
    const keys = Object.keys(object).filter((key) => !IGNORED_KEYS.includes(key));
    const [first = ''] = keys;
    if (keys.length === 1 && WRAPPER_KEYS.includes(first)) return this.callsIn(object[first]);
    const name = this.toolNamed(textIn(object[keys.find((key) => NAME_KEYS.includes(key)) ?? '']));
    const argumentKey = keys.find((key) => ARGUMENT_KEYS.includes(key));
    if (!name) return undefined;
    if (!argumentKey) return this.isMarked && keys.length === 1 ? [{ name, argumentsText: '{}' }] : undefined;
    const values = object[argumentKey];
    const isArguments = isJsonObject(typeof values === 'string' ? jsonIn(values) : values);
    const isCall = keys.length === 2 && isArguments && !(argumentKey === 'parameters' && isSchema(values));
    return isCall ? [{ name, argumentsText: argumentsIn(values) }] : undefined;
  }

  private toolNamed(written = ''): string | undefined {
    return [written, written.replace(/^functions\./, '')].find((name) => this.callable.has(name));
  }

  private take(pattern: RegExp): RegExpExecArray | undefined {
    pattern.lastIndex = this.at;
    const match = pattern.exec(this.text) ?? undefined;
    if (match) this.at = pattern.lastIndex;
    return match;
  }

  /** The object or list that begins here, if it is closed. */
  private takeJson(): string | undefined {
    const scanner = new JsonScanner();
    for (let end = this.at; end < this.text.length;) {
      if (!scanner.scan(this.text.charAt(end++)).isNested) return this.text.slice(this.at, (this.at = end));
    }
    return undefined;
  }

  private takeRest(): string {
    return this.text.slice(this.at, (this.at = this.text.length));
  }
}

/** The calls that a text consists of, if it holds nothing else and each is of a tool on offer. */
export function writtenCalls(text: string, callable: Callable): WrittenCall[] | undefined {
  return new CallParser(text.replaceAll(DEEPSEEK_TAG_PREFIX, ''), callable).parse();
}

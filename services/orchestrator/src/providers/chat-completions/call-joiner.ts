import type { JsonObject } from '#json';
import { argumentsIn, countIn, objectIn, textIn } from '../json-fields';
import { JsonScanner } from '../reply/json-scanner';
import type { ReplyBuilder, StreamedCall } from '../reply/reply-builder';

const STANDARD_FIELDS = new Set(['index', 'id', 'type', 'function']);

interface Fragment {
  index?: number;
  id: string;
  name: string;
  text: string;
}

interface OpenCall {
  id: string;
  name: string;
  call: StreamedCall;
  /** Has scanned the arguments so far, so that no fragment needs them read again. */
  scanner: JsonScanner;
  /** Its name came again, which is either an echo or the start of a second call. */
  namedAgain: boolean;
}

function fragmentOf(delta: JsonObject): Fragment {
  const { name, arguments: text } = objectIn(delta.function);
  return {
    index: countIn(delta.index),
    id: textIn(delta.id).trim(),
    name: textIn(name).trim(),
    text: argumentsIn(text),
  };
}

function opensAnother({ id, name, text }: Fragment, open: OpenCall): boolean {
  const { isClosedObject } = open.scanner;
  // Some servers give every fragment an id of its own. Those have no name, and carry on unfinished arguments.
  if (id && open.id && id !== open.id) return name !== '' || isClosedObject;
  if (name && open.name && name !== open.name) return true;
  if (id && name && !open.id && open.name) return true;
  return (name !== '' || open.namedAgain) && text.trimStart().startsWith('{') && isClosedObject;
}

function repeatsWholeCall({ id, name, text }: Fragment, open: OpenCall): boolean {
  if (!id || id !== open.id || name !== open.name || !open.scanner.isClosedObject) return false;
  return text.length === open.call.arguments.length && text === open.call.arguments.toString();
}

/** Joins fragments into calls, although servers leave out, repeat and reuse both indexes and ids. */
export class CallJoiner {
  private readonly byIndex = new Map<number, OpenCall>();
  private readonly byId = new Map<string, OpenCall>();
  private latest?: OpenCall;

  constructor(private readonly reply: ReplyBuilder) {}

  addFragment(delta: JsonObject): void {
    const fragment = fragmentOf(delta);
    const { name } = fragment;
    const open = this.candidateFor(fragment);
    // Running a call twice because the server sent it twice would repeat its effect.
    if (open && repeatsWholeCall(fragment, open)) return;
    if (open && !opensAnother(fragment, open)) return this.extend(open, fragment, delta);
    this.extend(this.start(), open?.namedAgain && !name ? { ...fragment, name: open.name } : fragment, delta);
  }

  addWhole(call: JsonObject): void {
    this.extend(this.start(), fragmentOf(call), call);
  }

  private candidateFor({ index, id, name }: Fragment): OpenCall | undefined {
    const sameId = this.byId.get(id);
    if (index === undefined) return sameId ?? this.latest;
    const sameIndex = this.byIndex.get(index);
    if (sameIndex) return sameIndex.id === id || name ? sameIndex : (sameId ?? sameIndex);
    return name ? undefined : sameId;
  }

  private start(): OpenCall {
    return { id: '', name: '', call: this.reply.addCall(), scanner: new JsonScanner(), namedAgain: false };
  }

  private extend(open: OpenCall, { index, id, name, text }: Fragment, delta: JsonObject): void {
    const { call } = open;
    // The ids and indexes that are remembered here take memory too.
    const isNewIndex = index !== undefined && !this.byIndex.has(index);
    this.reply.meter.add(open.id ? 0 : id.length, isNewIndex ? 1 : 0);
    open.id ||= id;
    open.namedAgain = text === '' && (open.namedAgain || (name !== '' && open.name !== ''));
    if (!open.name) call.name.append(name);
    open.name ||= name;
    call.arguments.append(text);
    open.scanner.scan(text);
    for (const field of Object.keys(delta)) {
      const value = delta[field] ?? null;
      if (!STANDARD_FIELDS.has(field) && value !== null) call.fields.set(field, value);
    }
    if (index !== undefined) this.byIndex.set(index, open);
    if (open.id) this.byId.set(open.id, open);
    this.latest = open;
  }
}

import { parse } from 'node:path';
import { Bundle, BUNDLE_FORMAT } from '#contracts';
import { isJsonObject, type Json, type JsonObject, mergeObjects, withoutKeys } from '#json';
import { type Fault, faultsInFiles } from '../client/command-error';
import type { SourceDocument } from './documents';
import { inParts } from './parts';

const SETTINGS = 'tool_search';
const SECTIONS = Object.keys(Bundle.properties).filter((name) => name !== 'format' && name !== SETTINGS);
const KINDS = SECTIONS.map((section) => section.slice(0, -1));
const PLACE_IN_BUNDLE = /bundle\.(\w+)(?:\[(\d+)])?/g;

interface Entry {
  definition: JsonObject;
  document: SourceDocument;
  /** Its place in the document. Empty where it is the whole of it. */
  at: string;
}

/** Gathers documents into one bundle, and remembers where each definition came from. */
export class BundleBuilder {
  private readonly sections = new Map<string, Entry[]>();

  get bundle(): Bundle {
    const sections = [...this.sections].map(([name, entries]) => [
      name,
      name === SETTINGS ? entries[0]!.definition : entries.map((each) => each.definition),
    ]);
    return { format: BUNDLE_FORMAT, ...Object.fromEntries(sections) };
  }

  /** Bundles that each fit a request, to be saved in this order. */
  parts(partBytes?: number): BundleBuilder[] {
    const items = [...this.sections].flatMap(([section, entries]) =>
      entries.map((entry) => ({ section, ...entry })),
    );
    return inParts(items, partBytes).map((part) => BundleBuilder.of(part));
  }

  /** A bundle for each definition of one section. */
  eachOf(section: string): BundleBuilder[] {
    return (this.sections.get(section) ?? []).map((entry) => BundleBuilder.of([{ section, ...entry }]));
  }

  add(document: SourceDocument): void {
    const { value } = document;
    if (!isJsonObject(value)) {
      throw refusal(
        document,
        '',
        `must be a definition with a kind, or hold lists of ${SECTIONS.join(', ')}`,
      );
    }
    // A suite as the API takes or gives it has no kind, and perhaps no name but its file's.
    if (Object.hasOwn(value, 'cases') && !Object.hasOwn(value, 'kind'))
      return this.addDefinition(
        'suites',
        mergeObjects({ name: parse(document.file).name }, value),
        document,
        '',
      );
    if (!Object.hasOwn(value, 'kind') && !Object.hasOwn(value, 'name')) return this.addLists(document, value);
    const kind = KINDS.find((each) => each === value.kind);
    if (!kind) throw refusal(document, 'kind', `must be one of: ${KINDS.join(', ')}`);
    this.addDefinition(`${kind}s`, withoutKeys(value, ['kind']), document, '');
  }

  /** Restates the server's error about the bundle as an error at a position in a file. */
  locate({ field = '', message }: Fault): Fault {
    const [place] = field.matchAll(PLACE_IN_BUNDLE);
    const entry = place && this.entryAt(place[1]!, place[2]);
    if (!entry) return { field, message };
    const { document, at } = entry;
    const inFile = (at + field.slice(place[0].length)).replace(/^\./, '');
    const reworded = message.replace(PLACE_IN_BUNDLE, (text, section: string, index?: string) => {
      const other = this.entryAt(section, index);
      return other ? `${other.document.file}:${other.document.lineOf(other.at)}` : text;
    });
    return faultAt(document, inFile, reworded);
  }

  private static of(items: (Entry & { section: string })[]): BundleBuilder {
    const builder = new BundleBuilder();
    for (const { section, definition, document, at } of items)
      builder.addDefinition(section, definition, document, at);
    return builder;
  }

  private addLists(document: SourceDocument, { format = BUNDLE_FORMAT, ...lists }: JsonObject): void {
    if (format !== BUNDLE_FORMAT) throw refusal(document, 'format', `must be ${BUNDLE_FORMAT}`);
    for (const [section, list] of Object.entries(lists)) {
      if (section === SETTINGS) {
        if (list !== null) this.addSettings(list, document);
        continue;
      }
      if (!SECTIONS.includes(section)) {
        const choices = `lists of ${SECTIONS.join(', ')}, and ${SETTINGS}, or one definition with a kind and a name`;
        throw refusal(document, section, `is not known; a file holds ${choices}`);
      }
      if (list === null) continue;
      if (!Array.isArray(list)) throw refusal(document, section, 'must be a list, with a name in each item');
      list.forEach((item, index) => this.addDefinition(section, item, document, `${section}[${index}]`));
    }
  }

  private addSettings(settings: Json, document: SourceDocument): void {
    if (!isJsonObject(settings))
      throw refusal(document, SETTINGS, 'must be an object with an embedding_model');
    const other = this.entryAt(SETTINGS);
    if (other) throw refusal(document, SETTINGS, `is also in ${other.document.file}; keep one of them`);
    this.addDefinition(SETTINGS, settings, document, SETTINGS);
  }

  private addDefinition(section: string, definition: Json, document: SourceDocument, at: string): void {
    if (!isJsonObject(definition)) throw refusal(document, at, 'must be a definition with a name');
    if (!this.sections.has(section)) this.sections.set(section, []);
    this.sections.get(section)!.push({ definition, document, at });
  }

  private entryAt(section: string, index = '0'): Entry | undefined {
    return this.sections.get(section)?.[Number(index)];
  }
}

function faultAt(document: SourceDocument, field: string, message: string): Fault {
  return { file: document.file, line: document.lineOf(field), field, message };
}

function refusal(document: SourceDocument, field: string, message: string): Error {
  return faultsInFiles([faultAt(document, field, message)]);
}

import type { ImportRule, OpenApiSettings, ToolImport } from '#contracts';
import { jsonEquals, mapValues, parseJson, stringifyJson } from '#json';
import { unlessEmpty } from '../../../definitions/emptiness';
import type { Pair } from '../../../kit';
import { type Fault, refusalOf } from '../forms/faults';
import { linesIn } from '../forms/lines';
import { recordOf } from '../forms/pairs';
import { readsWithConnection } from './reader-field';

export interface RuleForm {
  /** A pattern on each line. */
  match: string;
  settings: Omit<ImportRule, 'match'>;
}

export interface ImportForm {
  type: ToolImport['type'];
  name: string;
  url: string;
  base_url: string;
  api_key: string;
  /** Whose connection reads the source. */
  user?: string;
  /** Undefined is the default, which differs from no prefix. */
  prefix?: string;
  /** A pattern on each line. */
  include: string;
  exclude: string;
  rules?: RuleForm[];
  headers: Pair[];
  document_headers: Pair[];
  security: Pair[];
}

export function importFormOf(saved?: ToolImport): ImportForm {
  const settings: OpenApiSettings = saved?.settings ?? {};
  return {
    type: saved?.type ?? 'openapi',
    name: saved?.name ?? '',
    url: settings.url ?? '',
    base_url: settings.base_url ?? '',
    api_key: settings.api_key ?? '',
    prefix: settings.prefix,
    include: settings.include?.join('\n') ?? '',
    exclude: settings.exclude?.join('\n') ?? '',
    rules: settings.rules?.map(({ match, ...rest }) => ({
      match: [match].flat().join('\n'),
      settings: rest,
    })),
    headers: Object.entries(settings.headers ?? {}),
    document_headers: Object.entries(settings.document_headers ?? {}),
    security: Object.entries(settings.security ?? {}).map(([scheme, credential]) => [
      scheme,
      credential ?? '',
    ]),
  };
}

/** The reader is no setting, and is not stored. */
export function differ(one: ImportForm, other: ImportForm): boolean {
  const [left, right] = [one, other].map(({ user, ...settings }) => parseJson(stringifyJson(settings)));
  return !jsonEquals(left!, right!);
}

export function requestOf(form: ImportForm, document: string | undefined): object {
  const faults: Fault[] = [];
  const shared = {
    name: form.name,
    url: form.url.trim() || undefined,
    api_key: form.api_key || undefined,
    user: (readsWithConnection(form.type, form) && form.user) || undefined,
    prefix: form.prefix,
    include: linesIn(form.include),
    exclude: linesIn(form.exclude),
    rules: unlessEmpty((form.rules ?? []).map((rule, index) => ruleOf(rule, index, faults))),
    headers: recordOf(form.headers, 'headers', faults),
  };
  const security = form.type === 'openapi' ? recordOf(form.security, 'security', faults) : undefined;
  const own = form.type === 'openapi' && {
    ...(document !== undefined && { document, url: undefined }),
    base_url: form.base_url.trim() || undefined,
    document_headers: recordOf(form.document_headers, 'document_headers', faults),
    security: security && mapValues(security, (credential) => credential || null),
  };
  if (faults.length > 0) throw refusalOf(faults);
  return { ...shared, ...own };
}

function ruleOf({ match, settings }: RuleForm, index: number, faults: Fault[]): ImportRule {
  const patterns = linesIn(match) ?? [];
  if (patterns.length === 0) faults.push({ field: `rules[${index}].match`, message: 'is required' });
  return { ...settings, match: patterns.length === 1 ? patterns[0]! : patterns };
}

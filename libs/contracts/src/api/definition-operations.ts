import { type Static, type TSchema, type TString, Type } from '@sinclair/typebox';
import { Author, type Scope } from '../caller';
import { invalidField } from '../errors';
import { defineOperation, type Operation } from '../operation';
import {
  Closed,
  Ignored,
  Label,
  type Nothing,
  Page,
  type PageOf,
  PageQuery,
  pageQuery,
  Timestamp,
} from '../shapes';

export const Version = Type.Integer({ minimum: 1, maximum: 2 ** 31 - 1 });

/** What the registry adds to a definition, and so ignores when one is sent back. */
export const versionFields = { version: Version, created_at: Timestamp, created_by: Type.Optional(Author) };
export const ignoredVersionFields = {
  name: Ignored,
  version: Ignored,
  created_at: Ignored,
  created_by: Ignored,
};

/** A definition's `ETag`. Numbers start again after a deletion, so the time is a part of it. */
export function etagOf({ version, created_at }: { version: number; created_at: string }): string {
  return `"${version}-${Date.parse(created_at)}"`;
}

/** A draft that is sent back as it was read has a `version`. Without one, its author takes it for a way to save a draft. */
export function checkNotMeantAsDraft(input: object, field: string, wayOut: string): void {
  if ('draft' in input && input.draft === true && !('version' in input))
    throw invalidField(field, `does not keep this version from serving; ${wayOut}, or remove the field`);
}

const TaggedPageQuery = Closed({ ...pageQuery, tag: Type.Optional(Label) });

const DraftQuery = Closed({
  draft: Type.Optional(Type.Boolean({ default: false, description: 'Save a version that serves nobody' })),
});

const includeDraftsQuery = {
  include_drafts: Type.Optional(
    Type.Boolean({ default: false, description: 'Give the pending draft, where there is one' }),
  ),
};
const IncludeDraftsQuery = Closed(includeDraftsQuery);
const DraftPageQuery = Closed({ ...pageQuery, ...includeDraftsQuery });

type Empty = Static<typeof Nothing>;
type Paging = Static<typeof PageQuery>;
type Scoped<P, Q, B, R> = Operation<readonly Scope[], P, Q, B, R>;

export interface DefinitionOperations<I, D> {
  save: Scoped<{ name: string }, Static<typeof DraftQuery>, I, D>;
  get: Scoped<{ name: string }, Static<typeof IncludeDraftsQuery>, Empty, D>;
  getVersion: Scoped<{ name: string; version: number }, Empty, Empty, D>;
  restore: Scoped<{ name: string; version: number }, Empty, Empty, D>;
  listVersions: Scoped<{ name: string }, Paging, Empty, PageOf<D>>;
  list: Scoped<Empty, Static<typeof TaggedPageQuery> & Static<typeof DraftPageQuery>, Empty, PageOf<D>>;
  delete: Scoped<{ name: string }, Empty, Empty, Empty>;
}

/** The operations that every versioned kind has. */
export function defineDefinitionOperations<I extends TSchema, D extends TSchema>(
  kind: string,
  name: TString,
  input: I,
  definition: D,
  { hasTags = false, hasDrafts = false } = {},
): DefinitionOperations<Static<I>, Static<D>> {
  const plural = `${kind}s`;
  const resource = plural.replaceAll(' ', '_');
  const path = `/v1/${plural.replaceAll(' ', '-')}`;
  const named = { path: `${path}/{name}`, params: Closed({ name }) };
  const write = { owner: 'registry', access: ['define'] as readonly Scope[], conditional: true } as const;
  const read = { owner: 'registry', access: ['define', 'read'] as readonly Scope[], method: 'GET' } as const;
  return {
    save: defineOperation({
      ...write,
      ...named,
      id: `${resource}.save`,
      summary: `Save the ${kind}. A changed body makes a new version`,
      method: 'PUT',
      query: hasDrafts ? DraftQuery : undefined,
      body: input,
      statuses: [200, 201],
      response: definition,
      hasEtag: true,
    }),
    get: defineOperation({
      ...read,
      ...named,
      id: `${resource}.get`,
      summary: `Read the ${kind}'s ${hasDrafts ? 'serving' : 'newest'} version`,
      query: hasDrafts ? IncludeDraftsQuery : undefined,
      response: definition,
      hasEtag: true,
    }),
    getVersion: defineOperation({
      ...read,
      id: `${resource}.get_version`,
      summary: `Read one version of the ${kind}`,
      path: `${named.path}/versions/{version}`,
      params: Closed({ name, version: Version }),
      response: definition,
      hasEtag: true,
    }),
    restore: defineOperation({
      ...write,
      id: `${resource}.restore_version`,
      summary: `Save an earlier version of the ${kind} again, with its stored credentials`,
      method: 'POST',
      path: `${named.path}/versions/{version}/restore`,
      params: Closed({ name, version: Version }),
      repeatable: true,
      response: definition,
      hasEtag: true,
    }),
    listVersions: defineOperation({
      ...read,
      ...named,
      id: `${resource}.list_versions`,
      summary: `List the ${kind}'s versions, newest first`,
      path: `${named.path}/versions`,
      query: PageQuery,
      response: Page(definition),
    }),
    list: defineOperation({
      ...read,
      id: `${resource}.list`,
      summary: `List ${plural} by name`,
      path,
      query: hasTags ? TaggedPageQuery : hasDrafts ? DraftPageQuery : PageQuery,
      response: Page(definition),
    }),
    delete: defineOperation({
      ...write,
      ...named,
      id: `${resource}.delete`,
      summary: `Delete the ${kind}, unless something uses it`,
      method: 'DELETE',
      statuses: [204],
    }),
  };
}

import { Injectable } from '@nestjs/common';
import { likePatternsOf, notFound, Version } from '#contracts';
import type { Caller, OperationReply, PageOf } from '#contracts';
import { audited, type AuditedRows } from '../audit/audited';
import { Vault } from '../secrets/vault';
import { DefinitionRow } from '../storage/entities';
import { type Paging, readPage, type Slice } from '../storage/paging';
import { type ChangeRequest, type TenantRows, Transactions } from '../storage/transactions';
import { redactLiteral } from './credentials';
import type { DefinitionKind, Versioned } from './definition-kind';
import { normaliseAsync } from './normalise-async';
import { checkPreconditions } from './preconditions';
import { ownerOf, saveVersion } from './save-version';
import { withLiteralsRevealed } from './stored-credentials';
import { checkUnused } from './uses';
import { type DraftChoice, flatten, type StoredVersion, Versions } from './versions';

type Kind<Body extends object> = DefinitionKind<unknown, Body>;

/** Saves, reads and deletes versioned definitions of any kind. */
@Injectable()
export class Definitions {
  constructor(
    private readonly transactions: Transactions,
    private readonly vault: Vault,
  ) {}

  async save<Input, Body extends object>(
    request: ChangeRequest,
    kind: DefinitionKind<Input, Body>,
    name: string,
    input: Input,
    draft = false,
  ): Promise<OperationReply<Versioned<Body>>> {
    const body = await normaliseAsync(kind, input, name);
    return this.change(request, kind.operations.save, async (rows) => {
      const replaced = draft ? 'draft' : 'either';
      const edited = await checkPreconditions(rows, kind.name, name, request.preconditions, replaced);
      const { saved, isNew } = await saveVersion(rows, this.vault, kind, name, body, { draft, edited });
      return { status: isNew ? 201 : 200, body: withAuthor(kind, saved) };
    });
  }

  /** Reads, edits and saves, as a client would, with no other change in between. */
  revise<Body extends object>(
    request: ChangeRequest,
    operation: { id: string },
    kind: Kind<Body>,
    name: string,
    edit: (body: Body, rows: TenantRows) => Promise<Body>,
  ): Promise<OperationReply<Versioned<Body>>> {
    return this.change(request, operation, async (rows) => {
      const current = await new Versions<Body>(rows, kind.name).current(name);
      if (!current) throw notFound(kind.name, name);
      const body = await edit(kind.mapCredentials(current.body, redactLiteral), rows);
      const { saved } = await saveVersion(rows, this.vault, kind, name, body, { edited: current.version });
      return { body: withAuthor(kind, saved) };
    });
  }

  /** Saves an earlier version as the newest. A client could not, because it never sees the credentials. */
  restore<Body extends object>(
    request: ChangeRequest,
    kind: Kind<Body>,
    wanted: { name: string; version: number },
  ): Promise<OperationReply<Versioned<Body>>> {
    const { name } = wanted;
    return this.change(request, kind.operations.restore, async (rows) => {
      await checkPreconditions(rows, kind.name, name, request.preconditions);
      const stored = await new Versions<Body>(rows, kind.name).require(wanted);
      const [earlier] = await withLiteralsRevealed(rows, this.vault, kind, [stored]);
      const { saved } = await saveVersion(rows, this.vault, kind, name, earlier!.body);
      return { body: withAuthor(kind, saved) };
    });
  }

  async get<Body extends object>(
    { tenant_id }: Caller,
    kind: Kind<Body>,
    name: string,
    choice: DraftChoice = {},
  ): Promise<Versioned<Body>> {
    const found = await this.transactions.read(tenant_id, (rows) =>
      new Versions<Body>(rows, kind.name).current(name, choice),
    );
    if (!found) throw notFound(kind.name, name);
    return withAuthor(kind, found);
  }

  getVersion<Body extends object>(
    { tenant_id }: Caller,
    kind: Kind<Body>,
    wanted: { name: string; version: number },
  ): Promise<Versioned<Body>> {
    return this.transactions.read(tenant_id, async (rows) =>
      withAuthor(kind, await new Versions<Body>(rows, kind.name).require(wanted)),
    );
  }

  async listVersions<Body extends object>(
    caller: Caller,
    kind: Kind<Body>,
    name: string,
    paging: Paging,
  ): Promise<PageOf<Versioned<Body>>> {
    const page = await readPage(paging, {
      position: Version,
      positionOf: ({ version }: Versioned<Body>) => version,
      fetch: (before, take) => this.read(caller, kind, (versions) => versions.history(name, before, take)),
    });
    if (page.data.length === 0) throw notFound(kind.name, name);
    return page;
  }

  list<Body extends object>(
    caller: Caller,
    kind: Kind<Body>,
    { tag, include_drafts: includeDrafts, ...paging }: Paging & { tag?: string; include_drafts?: boolean },
  ): Promise<PageOf<Versioned<Body>>> {
    const patterns = kind.listedIn && likePatternsOf(caller, kind.listedIn);
    return readPage(paging, {
      position: kind.nameShape,
      positionOf: ({ name }: Versioned<Body>) => name,
      fetch: (after = '', take) =>
        this.read(caller, kind, (versions) =>
          versions.currentAfter(after, take, { patterns, tag, includeDrafts }),
        ),
    });
  }

  delete(
    request: ChangeRequest,
    definitionKind: Kind<object>,
    name: string,
  ): Promise<OperationReply<object>> {
    const { name: kind, operations } = definitionKind;
    return this.change(request, operations.delete, async (rows) => {
      await checkPreconditions(rows, kind, name, request.preconditions);
      const { affected } = await rows.manager.delete(DefinitionRow, {
        tenant_id: rows.tenant_id,
        kind,
        name,
      });
      if (!affected) throw notFound(kind, name);
      await checkUnused(rows, kind, name);
      await definitionKind.checkDeletable?.(rows, name);
      await this.vault.release(rows, ownerOf(kind, name));
      rows.audit(name, { kind });
      return { body: {} };
    });
  }

  private change<B>(
    request: ChangeRequest,
    operation: { id: string },
    work: (rows: AuditedRows) => Promise<OperationReply<B>>,
  ): Promise<OperationReply<B>> {
    return this.transactions.change(request, audited(request.caller, operation, work));
  }

  private async read<Body extends object>(
    { tenant_id }: Caller,
    kind: Kind<Body>,
    find: (versions: Versions<Body>) => Promise<Slice<StoredVersion<Body>>>,
  ): Promise<Slice<Versioned<Body>>> {
    const found = await this.transactions.read(tenant_id, (rows) => find(new Versions(rows, kind.name)));
    return { ...found, items: found.items.map((version) => withAuthor(kind, version)) };
  }
}

export function withAuthor<Body extends object>(
  kind: Kind<Body>,
  version: StoredVersion<Body>,
): Versioned<Body> {
  return { ...redactedDefinition(kind, version), created_by: version.created_by };
}

export function redactedDefinition<Body extends object>(
  kind: Kind<Body>,
  version: StoredVersion<Body>,
): Versioned<Body> {
  return flatten({ ...version, body: kind.mapCredentials(version.body, redactLiteral) });
}

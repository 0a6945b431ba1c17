import { createHash } from 'node:crypto';
import { invalidField, REDACTED } from '#contracts';
import type { Json } from '#json';
import { secretNamesIn } from '#placeholders';
import type { AuditedRows } from '../audit/audited';
import type { Pin } from '../definitions/definition-kind';
import { pendingDraftOf } from '../definitions/drafts';
import { isSameBody } from '../definitions/same-body';
import { storeVersion } from '../definitions/save-version';
import { credentialSlotsOf, literalsBySlot, withLiteralsRevealed } from '../definitions/stored-credentials';
import { type StoredVersion, Versions } from '../definitions/versions';
import type { AnyKind } from '../kinds';
import { isLiteralName } from '../secrets/secret-names';
import type { Vault } from '../secrets/vault';
import type { CheckedItem } from './batch-item';
import { type DefinitionHistory, locating } from './check-batch';

type Stored = StoredVersion<object>;

/** Numbers of stored versions. */
interface Matches {
  /** The very version that the item was exported from. */
  original?: number;
  equal?: number;
  /** Equal once the item's `[redacted]` credentials are taken to be that version's. */
  equalButForCredentials?: number;
}

export interface Written {
  /** With its pins moved and no `[redacted]` left. */
  item: CheckedItem;
  /** The version that served. For a draft of what has none, the pending draft. */
  before: Stored | undefined;
  after: Stored;
  /** A version was added, or made to serve. */
  isChanged: boolean;
  /** A pinned older version can give the same body a new number. */
  hasSameBody: boolean;
  /** It was saved as a draft, so the serving version is as it was. */
  asDraft: boolean;
}

/** Stores items, and moves their pins from the numbers in the batch to the tenant's own. */
export class HistoryWriter {
  private readonly numbers = new Map<string, number>();

  constructor(
    private readonly rows: AuditedRows,
    private readonly vault: Vault,
    /** Saves the kinds that have drafts as drafts. */
    private readonly draft: boolean,
  ) {}

  async write({ older, newest }: DefinitionHistory): Promise<Written> {
    const { kind, name } = newest;
    const asDraft = this.savesDraft(kind);
    const versions = new Versions<object>(this.rows, kind.name);
    const serving = await versions.current(name);
    const pending = kind.hasDrafts ? await pendingDraftOf<object>(this.rows, kind.name, name) : undefined;
    const highest = asDraft ? await versions.highestNumber(name) : 0;
    const [revealed] = await withLiteralsRevealed(this.rows, this.vault, kind, serving ? [serving] : []);
    const olderItems = older.map((each) => this.withPinsMoved(each));
    const matches = await this.findStored(kind, name, olderItems);

    let previous = serving;
    const added: Stored[] = [];
    for (const [index, item] of olderItems.entries()) {
      const { original, equal, equalButForCredentials } = matches[index]!;
      const body = fillRedacted(item, undefined, item.version);
      // The order of preference must give the same version at the next import.
      let version =
        original ??
        equal ??
        added.find((each) => isSameBody(body, each.body))?.version ??
        equalButForCredentials;
      if (version === undefined) {
        const stored = await this.store({ ...item, body }, previous);
        if (!asDraft) previous = stored;
        added.push({ ...stored, body });
        version = stored.version;
      }
      this.remember(item, version);
    }

    const moved = this.withPinsMoved(newest);
    // A bundle is an export of what serves, so a draft's credentials only fill the gaps.
    const held = new Map([
      ...(await literalsBySlot(this.rows, this.vault, kind, pending ? [pending] : [])),
      ...(revealed ? credentialSlotsOf(kind, revealed.body) : []),
    ]);
    const item = { ...moved, body: fillRedacted(moved, held) };
    const after = await this.store(item, previous);
    this.remember(item, after.version);
    return {
      item,
      before: asDraft ? (serving ?? pending) : serving,
      after,
      isChanged: asDraft ? after.version > highest : after.version !== serving?.version,
      hasSameBody: revealed !== undefined && isSameBody(revealed.body, item.body),
      asDraft,
    };
  }

  private savesDraft(kind: AnyKind): boolean {
    return this.draft && kind.hasDrafts === true;
  }

  /** The stored versions that each older item may stand for. A history can be of any length, so it is scanned. */
  private async findStored(kind: AnyKind, name: string, items: CheckedItem[]): Promise<Matches[]> {
    const matches = items.map((): Matches => ({}));
    if (items.length === 0) return matches;
    for await (const page of new Versions<object>(this.rows, kind.name).scanHistory(name)) {
      for (const { version, created_at, body } of await withLiteralsRevealed(
        this.rows,
        this.vault,
        kind,
        page,
      )) {
        items.forEach((item, index) => {
          const found = matches[index]!;
          if (isSameBody(fillRedacted(item, undefined, item.version), body)) found.equal ??= version;
          if (!isSameBody(fillRedacted(item, credentialSlotsOf(kind, body), item.version), body)) return;
          found.equalButForCredentials ??= version;
          if (version === item.version && created_at === item.created_at) found.original = version;
        });
      }
    }
    return matches;
  }

  private store({ kind, name, body, field }: CheckedItem, previous: Stored | undefined): Promise<Stored> {
    return locating(field, () => {
      if (!kind.isVerbatim) checkNamesNoLiteral(body);
      return storeVersion(this.rows, this.vault, kind, {
        name,
        given: body,
        previous,
        draft: this.savesDraft(kind),
      });
    });
  }

  private remember({ kind, name, version }: CheckedItem, storedAs: number): void {
    if (version) this.numbers.set(keyOf({ kind: kind.name, name, version }), storedAs);
  }

  /** A pin on a version that the batch does not hold means the tenant's own. */
  private withPinsMoved(item: CheckedItem): CheckedItem {
    const body = item.kind.mapPins?.(item.body, (pin) => this.numbers.get(keyOf(pin)) ?? pin.version);
    return body ? { ...item, body } : item;
  }
}

function keyOf({ kind, name, version }: Pin): string {
  return `${kind}:${name}:${version}`;
}

const READABLE_CHARS = 100;

/**
 * Gives each `[redacted]` credential the value that its slot has in `held`. One that has none there becomes a named
 * secret, which the tenant can then set.
 */
function fillRedacted(
  { kind, name, body }: CheckedItem,
  held?: Map<string, string>,
  version?: number,
): object {
  const owner = [kind.name, name, ...(version ? [`v${version}`] : [])];
  return kind.mapCredentials(body, ({ slot, value }) =>
    value === REDACTED ? (held?.get(slot) ?? `{secrets.${secretNameOf([...owner, slot])}}`) : value,
  );
}

/** The hash keeps apart places that read alike, such as those of the tools `a.b` and `a_b`. */
function secretNameOf(place: string[]): string {
  const readable = place.join('_').replace(/[^A-Za-z0-9]+/g, '_');
  const hash = createHash('sha256').update(place.join('\n')).digest('hex');
  return `${readable.slice(0, READABLE_CHARS)}_${hash.slice(0, 6)}`;
}

/** An older version is never linked, so nothing else would stop it from naming another's credential. */
function checkNamesNoLiteral(body: object): void {
  const name = secretNamesIn(body as Json).find(isLiteralName);
  if (name) throw invalidField('', `needs the secret "${name}", a name that no secret can have`);
}

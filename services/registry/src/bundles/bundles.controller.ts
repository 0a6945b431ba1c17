import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { BUNDLE_FORMAT, ExportBundle, ImportBundle, invalidField } from '#contracts';
import type { Bundle, PayloadOf, ReplyOf } from '#contracts';
import type { JsonObject } from '#json';
import { Batches } from '../batches/batches';
import type { BatchItem } from '../batches/batch-item';
import type { Pin } from '../definitions/definition-kind';
import { redactedDefinition } from '../definitions/definitions';
import { choicesOf } from '../definitions/field-checks';
import { type StoredVersion, Versions } from '../definitions/versions';
import { type AnyKind, KINDS } from '../kinds';
import { ByteLimit, MIB } from '../storage/byte-limit';
import { TenantSlots } from '../storage/tenant-slots';
import { type TenantRows, Transactions } from '../storage/transactions';

const MAX_EXPORT_BYTES = 48 * MIB;
const BUNDLED_KINDS = KINDS.filter((kind) => !kind.excludedFromBundles);
/** Any other is left out when empty, since an older Toolbus or CLI refuses a section that it does not know. */
const FIRST_SECTIONS = ['models', 'tools', 'agents', 'workflows'];

@Controller()
export class BundlesController {
  private readonly exports = new TenantSlots(1, 'exports');

  constructor(
    private readonly transactions: Transactions,
    private readonly batches: Batches,
  ) {}

  @MessagePattern(ExportBundle.subject)
  async export(@Payload() { caller }: PayloadOf<typeof ExportBundle>): Promise<ReplyOf<typeof ExportBundle>> {
    const { tenant_id } = caller;
    return { body: await this.exports.run(tenant_id, () => this.transactions.read(tenant_id, readBundle)) };
  }

  @MessagePattern(ImportBundle.subject)
  async import(@Payload() request: PayloadOf<typeof ImportBundle>): Promise<ReplyOf<typeof ImportBundle>> {
    const { bundle, dry_run } = request.body;
    return { body: await this.batches.save(request, ImportBundle, itemsOfBundle(bundle), dry_run) };
  }
}

const sectionOf = (kind: AnyKind): string => `${kind.name}s`;

/** The newest version of everything, and each older one that is pinned. */
async function readBundle(rows: TenantRows): Promise<Bundle> {
  const sections: [string, object[]][] = [];
  const pins: Pin[] = [];
  const limit = new ByteLimit(
    MAX_EXPORT_BYTES,
    `An export holds at most ${MAX_EXPORT_BYTES} bytes of definitions. Read them from their lists instead.`,
  );
  // Backwards, so that every pin on a kind is known by the time that kind is read.
  for (const kind of BUNDLED_KINDS.toReversed()) {
    const versions = new Versions<object>(rows, kind.name);
    const newest: StoredVersion<object>[] = [];
    for await (const version of versions.scanNewest()) {
      limit.spend(version.bytes);
      newest.push(version);
    }
    const numbers = new Map(newest.map(({ name, version }) => [name, version]));
    const older = await versions.numbered(
      pins.filter((pin) => pin.kind === kind.name && pin.version !== numbers.get(pin.name)),
      limit,
    );
    const all = [...older, ...newest].sort((a, b) =>
      a.name === b.name ? a.version - b.version : a.name < b.name ? -1 : 1,
    );
    for (const { body } of all) {
      kind.mapPins?.(body, (pin) => {
        pins.push(pin);
        return pin.version;
      });
    }
    if (all.length === 0 && !FIRST_SECTIONS.includes(sectionOf(kind))) continue;
    sections.unshift([sectionOf(kind), all.map((version) => redactedDefinition(kind, version))]);
  }
  return { format: BUNDLE_FORMAT, ...Object.fromEntries(sections) };
}

function itemsOfBundle({ format, ...sections }: Bundle): BatchItem[] {
  if (format !== BUNDLE_FORMAT) {
    throw invalidField('bundle.format', `is ${format}, and this Toolbus reads format ${BUNDLE_FORMAT}`);
  }
  return Object.entries<JsonObject[]>(sections).flatMap(([section, definitions]) => {
    const kind = BUNDLED_KINDS.find((each) => sectionOf(each) === section);
    const field = `bundle.${section}`;
    if (!kind)
      throw invalidField(field, `is not known; a bundle holds ${choicesOf(BUNDLED_KINDS.map(sectionOf))}`);
    return definitions.map((definition, index) => ({
      kind: kind.name,
      definition,
      field: `${field}[${index}]`,
    }));
  });
}

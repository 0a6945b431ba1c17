import { type Bundle, BUNDLE_FORMAT } from '#contracts';
import type { JsonObject } from '#json';
import type { Pin } from '../definitions/definition-kind';
import { redactedDefinition } from '../definitions/definitions';
import { type StoredVersion, Versions } from '../definitions/versions';
import { KINDS } from '../kinds';
import { readEmbeddingModel } from '../search/search-settings';
import { ByteLimit, MIB } from '../storage/byte-limit';
import type { TenantRows } from '../storage/transactions';
import { exportImports } from './bundled-imports';
import { sectionOf } from './sections';

const MAX_EXPORT_BYTES = 48 * MIB;
/** Any other is left out when empty, since an older Toolbus or CLI refuses a section that it does not know. */
const FIRST_SECTIONS = ['models', 'tools', 'agents', 'workflows'];

/** The serving version of everything, and each older one that is pinned. */
export async function readBundle(rows: TenantRows): Promise<Bundle> {
  const sections: [string, object[]][] = [];
  const pins: Pin[] = [];
  const tools = new Map<string, JsonObject>();
  const limit = new ByteLimit(
    MAX_EXPORT_BYTES,
    `An export holds at most ${MAX_EXPORT_BYTES} bytes of definitions. Read them from their lists instead.`,
  );
  // Backwards, so that every pin on a kind is known by the time that kind is read.
  for (const kind of KINDS.toReversed()) {
    const versions = new Versions<object>(rows, kind.name);
    const newest: StoredVersion<object>[] = [];
    for await (const version of versions.scanCurrent()) {
      limit.spend(version.bytes);
      newest.push(version);
      if (kind.name === 'tool') tools.set(version.name, version.body as JsonObject);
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
  const imports = await exportImports(rows, tools, limit);
  const embedding_model = await readEmbeddingModel(rows);
  return {
    format: BUNDLE_FORMAT,
    ...Object.fromEntries(sections),
    ...(imports.length > 0 && { imports }),
    ...(embedding_model !== null && { tool_search: { embedding_model } }),
  };
}

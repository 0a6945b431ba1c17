import type { EffectiveTool } from '#contracts';
import { type StoredVersion, Versions } from '../definitions/versions';
import { ByteLimit, MIB } from '../storage/byte-limit';
import type { TenantRows } from '../storage/transactions';
import { loadInherited } from './inherited-fields';
import { MatchingTools } from './matching-tools';
import { normaliseTool } from './normalise-tool';
import type { ToolBody } from './tool-body';

export interface ToolReference {
  name: string;
  version?: number;
}

type StoredTool = StoredVersion<ToolBody>;

export type FindTool = (reference: ToolReference) => EffectiveTool | undefined;

/** Every tenant has it, unless it saves a tool of its own under that name. */
const END_CALL: EffectiveTool = {
  ...normaliseTool({ target: { type: 'builtin', name: 'end_call' } }, 'end_call'),
  name: 'end_call',
  version: null,
};

const MAX_TOOLS_BYTES = 16 * MIB;

function toolsLimit(maxBytes: number): ByteLimit {
  return new ByteLimit(
    maxBytes,
    `The tools of one agent, conversation or workflow may take ${maxBytes} bytes, counting a tool each time it is listed. Use fewer or smaller tools.`,
  );
}

/** Reads the tools that the references name, in a few statements. Throws `too_large`. */
export async function loadTools(
  rows: TenantRows,
  references: ToolReference[],
  maxBytes = MAX_TOOLS_BYTES,
): Promise<FindTool> {
  const versions = new Versions<ToolBody>(rows, 'tool');
  const read = toolsLimit(maxBytes);
  const newest = await versions.currentOf(
    references.flatMap(({ name, version }) => (version ? [] : name)),
    read,
  );
  const numbered = await versions.numbered(
    references.flatMap(({ name, version }) => (version ? { name, version } : [])),
    read,
  );
  const pinned = new Map(
    (await withNewestTags(rows, numbered)).map((tool) => [`${tool.name}@${tool.version}`, tool]),
  );
  const bodies = [...newest.values(), ...numbered].map(({ body }) => body);
  const findInherited = await loadInherited(rows, bodies, (bytes) => {
    read.spend(bytes);
    return true;
  });
  const find = ({ name, version }: ToolReference) => {
    const tool = version ? pinned.get(`${name}@${version}`) : newest.get(name);
    return { tool, inherited: tool && findInherited(tool.body) };
  };

  // A tool is read once, but a setup holds a copy for each state that lists it.
  const listed = toolsLimit(maxBytes);
  for (const { tool, inherited } of references.map(find))
    listed.spend((tool?.bytes ?? 0) + (inherited?.bytes ?? 0));

  return (reference) => {
    const { tool, inherited } = find(reference);
    if (tool) return { ...tool.body, ...inherited?.fields, name: tool.name, version: tool.version };
    return reference.name === END_CALL.name && !reference.version ? END_CALL : undefined;
  };
}

/** Otherwise a pin would escape a pattern, and its approval, by a version from before the tool had that tag. */
async function withNewestTags(rows: TenantRows, pinned: StoredTool[]): Promise<StoredTool[]> {
  if (pinned.length === 0) return pinned;
  const names = pinned.map(({ name }) => name);
  const newest = new Map((await new MatchingTools(rows, names).list()).map(({ name, tags }) => [name, tags]));
  return pinned.map((tool) => ({
    ...tool,
    body: { ...tool.body, tags: newest.get(tool.name) ?? undefined },
  }));
}

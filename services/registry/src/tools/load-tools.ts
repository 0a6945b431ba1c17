import type { EffectiveTool } from '#contracts';
import { declaredParameterNames } from '#schema';
import { type StoredVersion, Versions } from '../definitions/versions';
import { ByteLimit, MIB } from '../storage/byte-limit';
import type { TenantRows } from '../storage/transactions';
import type { WorkflowBody } from '../workflows/normalise-workflow';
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

/** Reads the tools that the references name, in at most four statements. Throws `too_large`. */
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
  const workflows = await new Versions<WorkflowBody>(rows, 'workflow').currentOf(
    [...newest.values(), ...numbered].flatMap(({ body }) => workflowNameOf(body) ?? []),
    read,
  );
  const find = ({ name, version }: ToolReference) => {
    const tool = version ? pinned.get(`${name}@${version}`) : newest.get(name);
    return { tool, workflow: tool && workflows.get(workflowNameOf(tool.body) ?? '') };
  };

  // A tool is read once, but a setup holds a copy for each state that lists it.
  const listed = toolsLimit(maxBytes);
  for (const { tool, workflow } of references.map(find))
    listed.spend((tool?.bytes ?? 0) + (workflow?.bytes ?? 0));

  return (reference) => {
    const { tool, workflow } = find(reference);
    if (tool) return effectiveToolOf(tool, workflow?.body);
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

/** A workflow's tool that states no description or parameters follows the workflow's. */
function effectiveToolOf({ name, version, body }: StoredTool, workflow?: WorkflowBody): EffectiveTool {
  if (!workflow?.parameters) return { ...body, name, version };
  const parameters =
    declaredParameterNames(body.parameters).length > 0 ? body.parameters : workflow.parameters;
  return { description: workflow.description, ...body, parameters, name, version };
}

function workflowNameOf({ target }: ToolBody): string | undefined {
  return target?.type === 'workflow' ? target.name : undefined;
}

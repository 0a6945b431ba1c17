import { type InheritedFields, nestedWorkOf, type Target } from '#contracts';
import { type JsonObject, stringifyJson } from '#json';
import { declaredParameterNames } from '#schema';
import { Versions } from '../definitions/versions';
import type { TenantRows } from '../storage/transactions';

interface Fields {
  description?: string;
  parameters?: JsonObject;
}

type Follower = Fields & { target?: Target };

export type FindInherited = (tool: Follower) => { fields: InheritedFields; bytes: number } | undefined;

/**
 * Reads what the tools take from the workflows and agents that they run: each of description and parameters that
 * a tool does not state. Reading goes on while `fits` accepts the size of what is kept.
 */
export async function loadInherited(
  rows: TenantRows,
  tools: Follower[],
  fits: (bytes: number) => boolean,
): Promise<FindInherited> {
  const sources = new Map<string, Fields & { bytes: number }>();
  for (const kind of ['workflow', 'agent'] as const) {
    const names = tools.flatMap(({ target, description }) =>
      target?.type === kind && (kind === 'workflow' || description === undefined) ? target.name : [],
    );
    for await (const { name, body } of new Versions<Fields>(rows, kind).scanCurrent([...new Set(names)])) {
      const { description = kind === 'agent' ? defaultDescriptionOf(name) : undefined, parameters } = body;
      const bytes = Buffer.byteLength(stringifyJson([description ?? null, parameters ?? null]));
      if (!fits(bytes)) break;
      sources.set(`${kind}:${name}`, { description, parameters, bytes });
    }
  }
  return (tool) => {
    const work = nestedWorkOf(tool.target);
    const source = work && sources.get(`${work.kind}:${work.name}`);
    if (!source) return undefined;
    const { description, parameters, bytes } = source;
    const fields = {
      ...(description !== undefined && tool.description === undefined && { description }),
      ...(parameters && declaredParameterNames(tool.parameters ?? {}).length === 0 && { parameters }),
    };
    return { fields, bytes };
  };
}

function defaultDescriptionOf(agent: string): string {
  return `Give a task to the agent "${agent}", and get its answer.`;
}

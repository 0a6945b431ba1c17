import type { Tool, ToolInput } from '#contracts';
import { type Json, jsonEquals } from '#json';

/** Ends the actor of each version that a bridge saves, which tells those from a person's edits. */
export const BRIDGE_ACTOR = 'toolbus bridge';

/** The tags that follow a tool's hints. */
const HINT_TAGS = ['read-only', 'destructive'];

type Definition = Tool | ToolInput;

/** What the server describes. Every other field is the user's. */
const SERVER_FIELDS = {
  description: (tool: Definition) => tool.description,
  parameters: (tool: Definition) => tool.parameters,
  annotations: (tool: Definition) => tool.annotations,
  'outputs.schema': (tool: Definition) => tool.outputs?.schema,
};
export type ServerField = keyof typeof SERVER_FIELDS;

/** The server's fields that a person was the last to change. One that they have removed is the server's again. */
export async function editedFields(newestFirst: AsyncIterable<Tool>): Promise<ServerField[]> {
  const open = new Set(Object.keys(SERVER_FIELDS) as ServerField[]);
  const edited: ServerField[] = [];
  let later: Tool | undefined;
  for await (const earlier of newestFirst) {
    for (const field of later ? open : []) {
      const [before, after] = [earlier, later!].map((tool) => (SERVER_FIELDS[field](tool) ?? null) as Json);
      if (jsonEquals(before, after)) continue;
      open.delete(field);
      if (after !== null && !later!.created_by?.actor?.endsWith(BRIDGE_ACTOR)) edited.push(field);
    }
    later = earlier;
  }
  return edited;
}

/** The saved tool with what the server says now. An `approval` is only ever added. */
export function withServerFields(saved: Tool, listed: ToolInput, edited: ServerField[]): Tool {
  const from = (field: ServerField): Definition => (edited.includes(field) ? saved : listed);
  const outputs = { ...saved.outputs, schema: from('outputs.schema').outputs?.schema };
  const listedTags = listed.tags ?? [];
  const keptTags = (saved.tags ?? []).filter((tag) => listedTags.includes(tag) || !HINT_TAGS.includes(tag));
  return {
    ...saved,
    description: from('description').description,
    parameters: from('parameters').parameters,
    annotations: from('annotations').annotations,
    outputs: Object.values(outputs).some((value) => value !== undefined) ? outputs : undefined,
    tags: [...new Set([...keptTags, ...listedTags])],
    target: listed.target,
    approval: saved.approval || (listed.approval ?? saved.approval),
  };
}

import type { ToolEntry, ToolInput } from '#contracts';
import { type Json, jsonEquals } from '#json';
import { convertTool } from './convert-tool';
import type { Source } from './source';

const END_CALL = 'end_call';

interface ToolList {
  entries: ToolEntry[];
  /** Sentences for the prompt, which still uses Retell's names. */
  renamings: string[];
}

/** Gives each imported tool a name. Retell's need only be unique within a state, and ours within a tenant. */
export class ImportedTools {
  readonly tools = new Map<string, ToolInput>();
  private readonly namesFor = new Map<string, string[]>();

  /** @param retellNames Those of every tool in the configuration, which no renamed tool may take. */
  constructor(private readonly retellNames: Set<string>) {}

  list(sources: Source[]): ToolList {
    const list: ToolList = { entries: [], renamings: [] };
    for (const source of sources) {
      const tool = convertTool(source);
      if (!tool) continue;
      const retellName = source.part.requiredText('name');
      // Saving a tool under this name would change it for the tenant's other agents.
      if (retellName === END_CALL && source.part.text('type') === END_CALL) {
        const { target, ...overrides } = tool;
        list.entries.push({ name: END_CALL, ...overrides });
        continue;
      }
      const name = this.add(retellName, tool, source);
      list.entries.push(name);
      if (name !== retellName) list.renamings.push(`The tool "${retellName}" is named @${name} here.`);
    }
    return list;
  }

  private add(retellName: string, tool: ToolInput, { part, state = 'general', options }: Source): string {
    const known = this.namesFor.get(retellName) ?? [];
    const same = known.find((name) => jsonEquals(this.tools.get(name) as Json, tool as Json));
    if (same) return same;

    const wanted = (options.tool_prefix ?? '') + retellName;
    const isTaken = (name: string): boolean =>
      name === END_CALL || this.tools.has(name) || (name !== wanted && this.retellNames.has(name));
    let name = wanted;
    for (let count = 1; isTaken(name); count++) name = `${wanted}_${count === 1 ? state : count}`;
    if (name !== wanted) {
      part.report('name', `Another tool has this name, so it is saved as "${name}", and the prompt says so.`);
    }
    this.tools.set(name, tool);
    this.namesFor.set(retellName, [...known, name]);
    return name;
  }
}

import { etagOf, type Tool, type ToolInput } from '#contracts';
import { type Json, jsonEquals, parseStoredJson, stringifyJson } from '#json';
import { ToolbusError } from '../../../../libs/sdk/src/errors';
import type { Transport } from '../../../../libs/sdk/src/http/transport';
import { Definitions } from '../../../../libs/sdk/src/resources/definitions';
import { printToStderr } from '../client/printing';
import type { BridgedTool } from './bridged-tools';
import { editedFields, withServerFields } from './kept-edits';

const TOOLS_PATH = '/v1/tools';

export interface SaveOptions {
  prefix?: string;
  force?: boolean;
  prune?: boolean;
}

export type SavedTools = Map<string, Tool>;

/** Keeps the saved definitions of a server's tools in step with it. */
export class ToolSaver {
  private readonly definitions: Definitions<ToolInput, Tool>;

  constructor(
    private readonly transport: Transport,
    private readonly ownerTag: string,
    private readonly options: SaveOptions,
  ) {
    this.definitions = new Definitions(transport, TOOLS_PATH);
  }

  /** This server's tools, and any other with a listed name. The tenant may have thousands more. */
  async read(listed: BridgedTool[]): Promise<SavedTools> {
    const saved: SavedTools = new Map();
    for await (const tool of this.transport.pages<Tool>(TOOLS_PATH, { tag: this.ownerTag }))
      saved.set(tool.name, tool);
    for (const { name } of listed) {
      const tool = saved.get(name) ?? (await this.find(name));
      if (tool) saved.set(name, tool);
    }
    return saved;
  }

  /** Whether saving it would replace a tool that no bridge to this server has saved. */
  isTaken(saved: Tool | undefined): boolean {
    return saved !== undefined && !this.options.force && !this.isOwn(saved);
  }

  /** Gives whether it can be served. If not, it has said why. */
  async save(tool: BridgedTool, saved: Tool | undefined): Promise<boolean> {
    const { name } = tool;
    if (this.isTaken(saved)) {
      printToStderr(`${name} is left out. Another tool has that name.`);
      return false;
    }
    try {
      const body = await this.bodyOf(tool, saved);
      if (saved && jsonEquals(parseStoredJson<Json>(stringifyJson(body)), saved as Json)) return true;
      await this.definitions.save(name, body, saved ? { ifMatch: etagOf(saved) } : { ifNoneMatch: '*' });
      if (!saved) for (const note of tool.notes) printToStderr(`${name}: ${note}`);
      return true;
    } catch (error) {
      if (isRefusal(error, 'version_conflict')) return this.save(tool, await this.find(name));
      if (!isRefusal(error, 'invalid_request', 'too_large', 'conflict')) throw error;
      const cause = saved
        ? "It no longer fits the server's, or something that uses it"
        : 'It cannot be saved';
      printToStderr(`${name} is left out. ${cause}: ${error.message}`);
      return false;
    }
  }

  /** Of the tools that were saved for this server and prefix, reports or deletes those that are not listed. */
  async retireOthers(listed: BridgedTool[], saved: SavedTools): Promise<void> {
    const { prefix = '', prune } = this.options;
    const names = new Set(listed.map(({ name }) => name));
    for (const tool of saved.values()) {
      const { name, target } = tool;
      const hasPrefix = target?.type === 'worker' && name === `${prefix}${target.function}`;
      if (names.has(name) || !hasPrefix || !this.isOwn(tool)) continue;
      printToStderr(
        `${name} is no longer served. ${prune ? await this.delete(tool) : '--prune deletes it.'}`,
      );
    }
  }

  private isOwn({ target, tags }: Tool): boolean {
    return target?.type === 'worker' && (tags?.includes(this.ownerTag) ?? false);
  }

  private async bodyOf(
    { name, definition }: BridgedTool,
    saved: Tool | undefined,
  ): Promise<ToolInput | Tool> {
    if (!saved) return definition;
    // Another tool's hidden inputs must not reach this server, but its guard stays.
    if (!this.isOwn(saved)) return { ...definition, approval: saved.approval || definition.approval };
    const mayBeEdited = saved.version > 1 && !this.options.force;
    const edited = mayBeEdited ? await editedFields(this.definitions.versions(name)) : [];
    if (edited.length > 0) printToStderr(`${name} keeps your edit of ${edited.join(', ')}.`);
    return withServerFields(saved, definition, edited);
  }

  private async find(name: string): Promise<Tool | undefined> {
    try {
      return await this.definitions.get(name);
    } catch (error) {
      if (isRefusal(error, 'not_found')) return undefined;
      throw error;
    }
  }

  private async delete(tool: Tool): Promise<string> {
    try {
      await this.definitions.delete(tool.name, { ifMatch: etagOf(tool) });
      return 'It has been deleted.';
    } catch (error) {
      if (!isRefusal(error, 'conflict', 'version_conflict', 'not_found')) throw error;
      return `It was not deleted: ${error.message}`;
    }
  }
}

function isRefusal(error: unknown, ...codes: ToolbusError['code'][]): error is ToolbusError {
  return error instanceof ToolbusError && codes.includes(error.code);
}

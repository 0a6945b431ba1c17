import type { WorkerCall } from '#contracts';
import { stringifyJson } from '#json';
import { Files } from '../../../../libs/sdk/src/files/files';
import type { Transport } from '../../../../libs/sdk/src/http/transport';
import type { Outcome } from '../../../../libs/sdk/src/tools/run-call';
import { CommandError } from '../client/command-error';
import { print, printToStderr } from '../client/printing';
import { bridgedTools, type Listing, ownerTagOf, type ToolOptions } from './bridged-tools';
import { NOT_RUNNING, outcomeOfCall } from './call-outcome';
import type { McpSession } from './mcp-session';
import type { SupervisedServer } from './supervised-server';
import { type SavedTools, type SaveOptions, ToolSaver } from './tool-saver';
import { ToolWorkers } from './tool-workers';

export type ServeOptions = ToolOptions & SaveOptions & { json?: boolean };

/** Saves the tools that a server lists, and runs their calls on it. */
export class ServedTools {
  private readonly workers: ToolWorkers;
  /** Each one's name on the server. */
  private listedNames = new Map<string, string>();
  private isClosing = false;

  constructor(
    private readonly transport: Transport,
    private readonly server: SupervisedServer,
    private readonly options: ServeOptions,
    onRefusal: (error: unknown) => void,
  ) {
    this.workers = new ToolWorkers(transport, (call, signal) => this.run(call, signal), onRefusal);
  }

  /** The first time, a mistake in the options is refused before anything is saved. */
  async update(session: McpSession, isFirst: boolean): Promise<void> {
    const listed = await session.listTools().catch((error: Error) => {
      throw new CommandError('internal', `The MCP server's list of tools cannot be read: ${error.message}`);
    });
    const ownerTag = ownerTagOf(session.serverName);
    const saver = new ToolSaver(this.transport, ownerTag, this.options);
    const listing = bridgedTools(listed, ownerTag, this.options);
    const saved = await saver.read(listing.tools);
    listing.skipped.forEach((note) => printToStderr(note));
    if (isFirst) checkListing(listing, saved, saver);

    const served = new Map<string, string>();
    for (const tool of listing.tools) {
      if (this.isClosing) return;
      if (await saver.save(tool, saved.get(tool.name))) served.set(tool.name, tool.listedName);
    }
    if (isFirst && served.size === 0) throw new CommandError('invalid_request', 'There is no tool to serve.');
    await saver.retireOthers(listing.tools, saved);
    if (this.isClosing) return;
    const names = [...served.keys()];
    this.listedNames = served;
    await this.workers.serve(names);
    const text = `Serving ${names.length === 1 ? '1 tool' : `${names.length} tools`} with the tag ${ownerTag}\n  ${names.join(', ')}`;
    print(this.options.json ? stringifyJson({ tag: ownerTag, tools: names }) : text);
  }

  close(): Promise<void> {
    this.isClosing = true;
    return this.workers.close();
  }

  private async run(call: WorkerCall, signal: AbortSignal): Promise<Outcome> {
    const listedName = this.listedNames.get(call.tool);
    if (listedName === undefined) return { error: { message: 'The MCP server no longer has this tool.' } };
    // Giving up before the call's time-out lets Toolbus learn what was done.
    const uploading = {
      files: new Files(this.transport),
      signal: AbortSignal.timeout(Math.ceil(call.timeout_ms * 0.9)),
    };
    const session = await this.server.session(signal, call.timeout_ms / 2);
    return session ? outcomeOfCall(session, listedName, call, uploading, signal) : NOT_RUNNING;
  }
}

function checkListing({ tools, unmatched }: Listing, saved: SavedTools, saver: ToolSaver): void {
  // A mistyped --exclude or --approval would expose just what it was meant to guard.
  if (unmatched.length > 0) {
    const message = `No tool of the server matches ${unmatched.join(' or ')}.`;
    throw new CommandError('invalid_request', message);
  }
  const taken = tools.map(({ name }) => name).filter((name) => saver.isTaken(saved.get(name)));
  if (taken.length === 0) return;
  const advice = 'Give a --prefix, --exclude them, or replace them with --force.';
  throw new CommandError('conflict', `Other tools have these names: ${taken.join(', ')}. ${advice}`);
}

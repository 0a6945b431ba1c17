import { randomUUID } from 'node:crypto';
import type { ConversationTool, ToolEntry } from '#contracts';
import { Files } from '../files/files';
import type { Transport } from '../http/transport';
import { definitionOf, type FunctionTool } from './function-tool';
import { outcomeOf } from './run-call';
import { StreamWorker } from './worker';

interface Lent {
  key: string;
  users: number;
}

/** The local functions that this client serves for its conversations, all over one worker stream. */
export class OwnFunctions {
  private readonly group = randomUUID();
  private readonly lent = new Map<FunctionTool, Lent>();
  /** By key, not by name: two conversations may have different functions of one name. */
  private readonly tools = new Map<string, FunctionTool>();
  private worker?: StreamWorker;

  constructor(
    private readonly transport: Transport,
    private readonly onError: (error: Error) => void,
  ) {}

  /** Serves the functions among the tools until `release`, and gives the tools as a conversation lists them. */
  async lend(tools: readonly (FunctionTool | ToolEntry)[]): Promise<ConversationTool[]> {
    const keys = tools.map((tool) => (isFunctionTool(tool) ? this.hold(tool) : undefined));
    try {
      const entries = tools.map((tool, index) => {
        if (!isFunctionTool(tool)) return tool;
        const target = { type: 'worker', group: this.group, function: keys[index] } as const;
        return { name: tool.name, ...definitionOf(tool, target), target };
      });
      if (keys.some(Boolean)) await (this.worker ??= this.startWorker()).ready;
      return entries;
    } catch (error) {
      this.release(tools);
      throw error;
    }
  }

  release(tools: readonly (FunctionTool | ToolEntry)[]): void {
    for (const tool of tools.filter(isFunctionTool)) {
      const lent = this.lent.get(tool);
      if (!lent || --lent.users > 0) continue;
      this.lent.delete(tool);
      this.tools.delete(lent.key);
    }
  }

  async close(): Promise<void> {
    await this.worker?.close();
  }

  private hold(tool: FunctionTool): string {
    const lent = this.lent.get(tool) ?? { key: randomUUID(), users: 0 };
    lent.users++;
    this.lent.set(tool, lent);
    this.tools.set(lent.key, tool);
    return lent.key;
  }

  private startWorker(): StreamWorker {
    const worker = new StreamWorker(this.transport, {
      query: { group: this.group },
      run: (call, signal) =>
        outcomeOf(this.tools.get(call.function), call, new Files(this.transport), signal),
      isLongLived: false,
      onError: this.onError,
    });
    const forget = (): void => {
      if (this.worker === worker) this.worker = undefined;
    };
    worker.ready.then(() => worker.done.catch(this.onError)).then(forget, forget);
    return worker;
  }
}

function isFunctionTool(tool: FunctionTool | ToolEntry): tool is FunctionTool {
  return typeof tool !== 'string' && 'fn' in tool;
}

import { setTimeout as sleep } from 'node:timers/promises';
import {
  ApproveCall,
  type Call,
  CancelTurn,
  type Content,
  CreateTurn,
  GetTurn,
  RejectCall,
  type Turn,
} from '#contracts';
import type { JsonObject } from '#json';
import { adviceFor } from '../calls/call-text';
import type { Api } from '../client/api';
import { CommandError, EXIT, exitForWaiting } from '../client/command-error';
import { printToStderr } from '../client/printing';
import type { ConversationProgress } from './conversation-progress';
import type { Keyboard } from './keyboard';

const POLL_MS = 200;

/** Runs the turns of one conversation. Each gives an exit code. */
export class Dialogue {
  private running?: string;
  private interrupted?: string;

  constructor(
    private readonly api: Api,
    private readonly conversation_id: string,
    private readonly progress: ConversationProgress,
    private readonly keyboard: Keyboard,
  ) {}

  async say(input: Content, variables: JsonObject | undefined): Promise<number> {
    const body = { conversation_id: this.conversation_id, input, variables, wait: false };
    return this.settle((await this.api.request<Turn>(CreateTurn, { body })).id);
  }

  /** Waits until the turn has ended, or needs a person where there is none. */
  async settle(id: string): Promise<number> {
    const { finished, awaiting, unconnected } = this.progress;
    this.running = id;
    try {
      for (;;) {
        // A person at the terminal has been shown the link, and the turn goes on once they have used it.
        await this.progress.until(
          () =>
            finished.has(id) || awaiting.size > 0 || (unconnected.size > 0 && !this.keyboard.isInteractive),
        );
        const [call] = awaiting.values();
        if (call && this.keyboard.isInteractive && (await this.decide(call))) continue;
        const turn = finished.get(id);
        if (turn) return this.codeOf(turn);
        const { status, calls } = await this.api.request<Turn>(GetTurn, { params: { id } });
        if (status === 'waiting') return leaveWaiting(calls);
        await sleep(POLL_MS);
      }
    } finally {
      this.running = undefined;
    }
  }

  /** Cancels the running turn. Gives false if there is none, or if that has been asked for already. */
  interrupt(): boolean {
    const id = this.running;
    if (!id || this.interrupted === id) return false;
    this.interrupted = id;
    this.api.request(CancelTurn, { params: { id } }).catch((error: Error) => printToStderr(error.message));
    return true;
  }

  /** Gives false where the input has ended instead. */
  private async decide({ id, tool }: Call): Promise<boolean> {
    const answer = await this.keyboard.askIgnoringTypeAhead(`  Approve ${tool}? [y/N] `);
    if (answer === undefined) return false;
    if (!this.progress.awaiting.delete(id)) return true;
    try {
      if (/^\s*y(es)?\s*$/i.test(answer)) await this.api.request<Call>(ApproveCall, { params: { id } });
      else await this.api.request<Call>(RejectCall, { params: { id }, body: {} });
    } catch (error) {
      // Someone else has decided meanwhile.
      if (!(error instanceof CommandError) || error.code !== 'conflict') throw error;
      printToStderr(error.message);
    }
    return true;
  }

  private codeOf({ id, status }: Turn): number {
    if (status === 'completed') return EXIT.done;
    return this.interrupted === id ? EXIT.interrupted : EXIT.failed;
  }
}

function leaveWaiting(calls: Call[]): number {
  for (const advice of calls.map(adviceFor)) if (advice) printToStderr(advice);
  return exitForWaiting(calls);
}

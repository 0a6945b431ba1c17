import { ToolbusError } from '#contracts';
import type { Reservation } from '../memory/budget';

export const SILENCE_MS = 60_000;
export const TRANSFER_MS = 600_000;
/** A client that moves this much now and then does not count as stalled when others need its slot. */
const PROGRESS_BYTES = 256 * 1024;

const TOO_SLOW = new ToolbusError(
  'unavailable',
  `The file moved too slowly. It may pause for ${SILENCE_MS / 1000} s, and take ${TRANSFER_MS / 1000} s in all.`,
);
const CUT_OFF = new ToolbusError('unavailable', 'The connection ended before the file did. Try again.');

/** One upload or download. It holds a slot, and bounds how long a client can keep that. */
export class Transfer {
  private readonly deadline = setTimeout(() => this.fail(TOO_SLOW), TRANSFER_MS);
  private readonly cutOff = (): void => this.fail(CUT_OFF);
  private failure?: ToolbusError;
  private interrupt?: (failure: ToolbusError) => void;
  private sinceProgress = 0;

  constructor(
    private readonly slot: Reservation,
    private readonly signals: AbortSignal[],
  ) {
    for (const signal of signals) signal.addEventListener('abort', this.cutOff);
    if (signals.some(({ aborted }) => aborted)) this.cutOff();
  }

  /** Waits for a step that is up to the client. Only this time can count as a stall. */
  async awaitClient<T>(step: () => Promise<T> | T): Promise<T> {
    if (this.failure) throw this.failure;
    const silence = setTimeout(() => this.fail(TOO_SLOW), SILENCE_MS);
    if (this.sinceProgress === 0) this.slot.onStall(() => this.interrupt?.(TOO_SLOW));
    try {
      // Promise.race with a lasting promise would keep every piece of the file until the transfer ends.
      return await new Promise<T>((resolve, reject) => {
        this.interrupt = reject;
        Promise.resolve(step()).then(resolve, (error: unknown) =>
          reject(error instanceof ToolbusError ? error : CUT_OFF),
        );
      });
    } finally {
      clearTimeout(silence);
      this.interrupt = undefined;
    }
  }

  count(bytes: number): void {
    this.sinceProgress += bytes;
    if (this.sinceProgress >= PROGRESS_BYTES) this.sinceProgress = 0;
  }

  end(): void {
    clearTimeout(this.deadline);
    for (const signal of this.signals) signal.removeEventListener('abort', this.cutOff);
    this.slot.release();
  }

  private fail(failure: ToolbusError): void {
    this.failure ??= failure;
    this.interrupt?.(failure);
  }
}

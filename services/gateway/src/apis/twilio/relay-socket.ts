import type { WebSocket } from '@fastify/websocket';
import { stringifyJson } from '#json';
import { startHeartbeat } from '../http/heartbeat';
import { type Incoming, type Outgoing, readIncoming } from './relay-protocol';

const SETUP_MS = 10_000;
const CLOSE_MS = 2000;
const BUFFERED_BYTES = 4 * 1024 * 1024;
const POLICY_VIOLATION = 1008;

type Setup = Extract<Incoming, { type: 'setup' }>;

/** Twilio's WebSocket. Nothing passes until its first message has named the call that the URL was made for. */
export class RelaySocket {
  readonly closed: Promise<void>;
  /** Gives nothing if the socket is refused or closes first. */
  readonly setup: Promise<Setup | undefined>;
  private wake?: () => void;

  constructor(
    private readonly socket: WebSocket,
    callSid: string,
    receive: (message: Incoming) => void,
  ) {
    const stopHeartbeat = startHeartbeat(() => socket.ping());
    const impatience = setTimeout(() => socket.terminate(), SETUP_MS);
    this.closed = new Promise((resolve) => socket.once('close', () => resolve()));
    this.setup = new Promise((resolve) => {
      socket.once('close', () => {
        stopHeartbeat();
        clearTimeout(impatience);
        resolve(undefined);
        this.wake?.();
      });
      socket.once('message', (bytes: Buffer) => {
        clearTimeout(impatience);
        const first = readIncoming(bytes.toString());
        const isAccepted = first?.type === 'setup' && first.callSid === callSid;
        if (isAccepted) socket.on('message', (next: Buffer) => this.pass(next, receive));
        else socket.close(POLICY_VIOLATION, 'The first message must be the setup of this call.');
        resolve(isAccepted ? first : undefined);
      });
    });
  }

  get isOpen(): boolean {
    return this.socket.readyState === this.socket.OPEN;
  }

  send(message: Outgoing): void {
    if (this.socket.bufferedAmount > BUFFERED_BYTES) this.socket.terminate();
    if (this.isOpen) this.socket.send(stringifyJson(message));
  }

  /** Resolves at the next message, when the socket closes, or at the time-out. */
  untilMessage(timeoutMs: number, signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const wake = (this.wake = () => {
        clearTimeout(timer);
        signal.removeEventListener('abort', wake);
        resolve();
      });
      const timer = setTimeout(wake, timeoutMs);
      signal.addEventListener('abort', wake);
    });
  }

  /** Leaves the closing to Twilio, which would report ours as a failure. */
  async finish(): Promise<void> {
    const timer = setTimeout(() => this.socket.terminate(), CLOSE_MS);
    await this.closed;
    clearTimeout(timer);
  }

  private pass(bytes: Buffer, receive: (message: Incoming) => void): void {
    const message = readIncoming(bytes.toString());
    if (message) receive(message);
    this.wake?.();
  }
}

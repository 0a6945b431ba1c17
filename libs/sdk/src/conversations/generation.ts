import { randomUUID } from 'node:crypto';
import type { Turn, TurnInput } from '#contracts';
import type { Json } from '#json';
import { TurnError } from '../errors';
import type { RequestOptions, Transport } from '../http/transport';
import { resumedEvents, type ToolbusEvent } from './events';
import { textPieces } from './turn-text';

/** A turn, which starts at once. It can be read in any of these ways, and more than once. */
export class Generation {
  private readonly heard: ToolbusEvent[] = [];
  private readonly waiting: (() => void)[] = [];
  private readonly finished: Promise<Turn>;
  private isOver = false;

  constructor(
    private readonly transport: Transport,
    input: Promise<TurnInput>,
    options: RequestOptions,
  ) {
    this.finished = this.follow(input, options).finally(() => {
      this.isOver = true;
      this.wakeReaders();
    });
    // Whoever reads the turn gets the failure, however late.
    this.finished.catch(() => undefined);
  }

  /** The turn once it has ended, whatever its status. */
  turn(): Promise<Turn> {
    return this.finished;
  }

  /** What was said to the user. Throws a `TurnError` unless the turn completed. */
  async text(): Promise<string> {
    const turn = await this.finished;
    if (turn.status !== 'completed') throw new TurnError(turn);
    return turn.output;
  }

  /** The answer, parsed, where an `output_schema` applies. Throws a `TurnError` if the turn has none. */
  async data<T = Json>(): Promise<T> {
    const turn = await this.finished;
    if (turn.data === undefined) throw new TurnError(turn);
    return turn.data as T;
  }

  /** The same text as it comes. */
  async *stream(): AsyncGenerator<string> {
    yield* textPieces(this.events());
    await this.text();
  }

  async *events(): AsyncGenerator<ToolbusEvent> {
    for (let next = 0; next < this.heard.length || !this.isOver;) {
      if (next < this.heard.length) yield this.heard[next++] as ToolbusEvent;
      else await new Promise<void>((resolve) => this.waiting.push(resolve));
    }
    await this.finished;
  }

  /** Cancels the turn, as soon as it has started. */
  async cancel(): Promise<void> {
    for await (const event of this.events()) {
      if (event.name !== 'turn.started') continue;
      await this.transport.json({ method: 'POST', path: `/v1/turns/${event.data.id}/cancel`, body: {} });
      return;
    }
  }

  private async follow(
    input: Promise<TurnInput>,
    { idempotencyKey = randomUUID(), signal }: RequestOptions,
  ): Promise<Turn> {
    // Repeating the request joins the turn and replays its events, which needs no scope but run.
    const request = { path: '/v1/turns', body: { ...(await input), stream: true }, idempotencyKey, signal };
    const events = resumedEvents(this.transport, () => ({ ...request, method: 'POST' }));
    try {
      for (;;) {
        const { value: event } = await events.next();
        this.heard.push(event);
        if (event.name === 'turn.finished') return event.data;
        this.wakeReaders();
      }
    } finally {
      await events.return(undefined as never);
    }
  }

  private wakeReaders(): void {
    for (const wake of this.waiting.splice(0)) wake();
  }
}

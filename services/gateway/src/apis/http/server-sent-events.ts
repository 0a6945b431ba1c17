import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { FastifyReply } from 'fastify';
import type { ConversationEvent, ToolbusError } from '#contracts';
import { stringifyJson } from '#json';
import { dataJsonOf } from '../../events/event-cache';
import { SMALL_MESSAGE_BYTES } from '../../memory/memory-budgets';
import { startHeartbeat } from './heartbeat';
import { problemOf } from './problem';

/** A response that has become a stream of events. */
export class ServerSentEvents {
  private readonly response: ServerResponse;
  private readonly stopHeartbeat: () => void;
  private draining?: Promise<void>;

  constructor(reply: FastifyReply) {
    this.response = reply.hijack().raw;
    this.response.writeHead(200, {
      ...(reply.getHeaders() as OutgoingHttpHeaders),
      'content-type': 'text/event-stream; charset=utf-8',
      'cache-control': 'no-store, no-transform',
      'x-accel-buffering': 'no',
    });
    this.response.flushHeaders();
    this.stopHeartbeat = startHeartbeat(() => {
      if (!this.response.writableNeedDrain) this.response.write(': heartbeat\n\n');
    });
  }

  send(event: ConversationEvent): Promise<void> | undefined {
    const id = 'id' in event ? `id: ${event.id}\n` : '';
    const start = `${id}event: ${event.name}\ndata: `;
    const json = dataJsonOf(event);
    if (json.length <= SMALL_MESSAGE_BYTES) return this.write(`${start}${json.toString()}\n\n`);
    // Written in parts, so that all readers of a large event share its bytes.
    this.response.write(start);
    this.response.write(json);
    return this.write('\n\n');
  }

  write(frames: string): Promise<void> | undefined {
    const { response } = this;
    // Node would keep a string on the heap until the client has read it.
    response.write(frames.length > SMALL_MESSAGE_BYTES ? Buffer.from(frames) : frames);
    if (!response.writableNeedDrain || response.req.socket.destroyed) return undefined;
    return (this.draining ??= new Promise((resolve) => {
      const finish = (): void => {
        response.off('drain', finish).req.socket.off('close', finish);
        this.draining = undefined;
        resolve();
      };
      response.once('drain', finish).req.socket.once('close', finish);
    }));
  }

  end(lastFrame?: string): void {
    this.stopHeartbeat();
    // A client that has stopped reading would keep the connection, and what is buffered for it, for ever.
    if (this.response.writableNeedDrain) this.response.destroy();
    else this.response.end(lastFrame);
  }

  fail(reason: ToolbusError): void {
    this.end(`event: error\ndata: ${stringifyJson(problemOf(reason))}\n\n`);
  }
}

import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { FastifyReply } from 'fastify';
import type { ConversationEvent, ToolbusError } from '#contracts';
import { stringifyJson } from '#json';
import { problemOf } from './problem';
import { startHeartbeat } from './heartbeat';

/** A response that has become a stream of events. */
export class ServerSentEvents {
  private readonly response: ServerResponse;
  private readonly stopHeartbeat: () => void;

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
    return this.write(id + frameOf(event.name, event.data));
  }

  write(frames: string): Promise<void> | undefined {
    if (this.response.write(frames)) return undefined;
    return new Promise((resolve) => this.response.once('drain', resolve));
  }

  end(lastFrame?: string): void {
    this.stopHeartbeat();
    // A client that has stopped reading would keep the connection, and what is buffered for it, for ever.
    if (this.response.writableNeedDrain) this.response.destroy();
    else this.response.end(lastFrame);
  }

  fail(reason: ToolbusError): void {
    this.end(frameOf('error', problemOf(reason)));
  }
}

function frameOf(name: string, data: unknown): string {
  return `event: ${name}\ndata: ${stringifyJson(data)}\n\n`;
}

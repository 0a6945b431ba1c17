import { Injectable } from '@nestjs/common';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Reservation } from '../../memory/budget';
import { MemoryBudgets, RECEIVE_WAIT_MS, SMALL_MESSAGE_BYTES } from '../../memory/memory-budgets';
import { Authenticator } from '../../requests/authenticator';
import { bearerKeyOf, bodyLimitOf, bodyOf } from './read-request';
import { disconnectionOf, holderOf } from './serving';
import { isUpload } from './uploads';

/** Counts large HTTP bodies, in both directions, against the memory budgets. */
@Injectable()
export class HttpBuffers {
  private readonly uploads = new WeakMap<FastifyRequest, { holder: string; reservation: Reservation }>();

  constructor(
    private readonly authenticator: Authenticator,
    private readonly budgets: MemoryBudgets,
  ) {}

  addHooks(server: FastifyInstance): void {
    server.addHook('preParsing', (request, reply, payload, done) => {
      const bytes = announcedBytesOf(request);
      // A body that is too large is refused without being kept.
      if (bytes <= SMALL_MESSAGE_BYTES || bytes > bodyLimitOf(request) || isUpload(request.raw))
        done(null, payload);
      else this.beginUpload(request, reply, bytes).then(() => done(null, payload), done);
    });
    server.addHook('preValidation', (request, reply, done) => {
      this.endUpload(request, reply);
      done();
    });
    server.addHook('onSend', (request, reply, payload, done) => {
      const holder = holderOf(request);
      const isText = typeof payload === 'string' || Buffer.isBuffer(payload);
      if (!holder || !isText || payload.length <= SMALL_MESSAGE_BYTES) return done(null, payload);
      // Node would keep a string on the heap until the client has read it.
      const bytes = typeof payload === 'string' ? Buffer.from(payload) : payload;
      releaseOnClose(this.budgets.unsent.add(holder, bytes.length), reply).onStall(() => reply.raw.destroy());
      done(null, bytes);
    });
  }

  /** The key is checked first, so that clients without one can only use up each other's memory. */
  private async beginUpload(request: FastifyRequest, reply: FastifyReply, bytes: number): Promise<void> {
    const signal = disconnectionOf(reply);
    const holder = await this.authenticator.budgetHolderOf(bearerKeyOf(request), signal);
    const reservation = await this.budgets.received.reserve(holder, bytes, {
      waitMs: RECEIVE_WAIT_MS,
      signal,
    });
    releaseOnClose(reservation, reply).onStall(() => reply.raw.destroy());
    this.uploads.set(request, { holder, reservation });
  }

  /** From here on the body counts with its true size, and no longer depends on the client. */
  private endUpload(request: FastifyRequest, reply: FastifyReply): void {
    const upload = this.uploads.get(request);
    if (!upload) return;
    const body = bodyOf(request);
    if (body) body.reservation = releaseOnClose(this.budgets.received.add(upload.holder, body.size), reply);
    upload.reservation.release();
  }
}

function announcedBytesOf(request: FastifyRequest): number {
  const { headers } = request;
  return headers['transfer-encoding'] ? bodyLimitOf(request) : Number(headers['content-length'] ?? 0);
}

/** A pipelined response that is still queued emits no `close` when its connection is lost. */
function releaseOnClose(reservation: Reservation, reply: FastifyReply): Reservation {
  const { socket } = reply.request.raw;
  const release = (): void => {
    socket.off('close', release);
    reservation.release();
  };
  if (socket.destroyed) release();
  else for (const emitter of [socket, reply.raw]) emitter.once('close', release);
  return reservation;
}

import { Injectable } from '@nestjs/common';
import { ToolbusError } from '#contracts';
import { batched, Database, unnest } from '#database';
import { EVENT_FORMAT, PAYLOAD_FORMAT, Payloads, type RowRef } from '../machine/payloads';
import type { Conversation } from '../machine/state';
import { STATE_FORMAT } from './formats';

/** The conversation has been erased since its state was read. */
export class PayloadGone extends ToolbusError {
  constructor(conversationId: string) {
    super('not_found', `There is no conversation "${conversationId}".`);
  }
}

interface Wanted {
  conversation_id: string;
  payload?: number;
  event?: number;
}

const WANTED = unnest<Wanted>('wanted', { conversation_id: 'uuid', payload: 'int', event: 'int' });

const READ = `
  SELECT CASE WHEN wanted.payload IS NOT NULL
    THEN (SELECT payload FROM payloads WHERE conversation_id = wanted.conversation_id AND id = wanted.payload)
    ELSE (SELECT event FROM events WHERE conversation_id = wanted.conversation_id AND id = wanted.event)
  END AS text
  FROM ${WANTED.sql(1)}`;

/** Reads the values that states refer to. */
@Injectable()
export class PayloadRows {
  private readonly readText = batched(
    async (wanted: (Wanted & { bytes: number; tenantId: string })[]) => {
      const rows = await this.database.query<{ text: string | null }>(READ, WANTED.parameters(wanted));
      return rows.map(({ text }) => text);
    },
    { concurrency: 2, bytesOf: ({ bytes }) => bytes, tenantOf: ({ tenantId }) => tenantId },
  );

  constructor(private readonly database: Database) {}

  payloadsOf(tenantId: string, conversationId: string): Payloads {
    return new Payloads(async (ref: RowRef) => {
      const text = await this.readText({ ...ref, conversation_id: conversationId, tenantId });
      if (text === null) throw new PayloadGone(conversationId);
      return 'payload' in ref ? PAYLOAD_FORMAT.read(text).value : EVENT_FORMAT.read(text).data;
    });
  }

  /** Reads a stored state, of whatever format. */
  conversationOf(tenantId: string, conversationId: string, stateText: string): Conversation {
    const payloads = this.payloadsOf(tenantId, conversationId);
    const state = STATE_FORMAT.read(stateText, payloads);
    payloads.lastId = state.lastPayloadId;
    return { state, payloads };
  }
}

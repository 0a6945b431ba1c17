import { Injectable } from '@nestjs/common';
import {
  conversationOpenedBy,
  CreateToolDraft,
  type DraftedTool,
  hasTurnEnded,
  type PayloadOf,
  ToolbusError,
  type ToolDraft,
  type Turn,
} from '#contracts';
import { parseStoredJson } from '#json';
import { type Client, handle, type Reply } from '../requests/api-request';
import { ServiceClient } from '../requests/service-client';
import { TurnHandlers } from './turn-handlers';

@Injectable()
export class ToolDraftHandlers {
  readonly handlers = [handle(CreateToolDraft, (request, client) => this.create(request, client))];

  constructor(
    private readonly services: ServiceClient,
    private readonly turns: TurnHandlers,
  ) {}

  private async create(
    request: PayloadOf<typeof CreateToolDraft>,
    client: Client,
  ): Promise<Reply<ToolDraft>> {
    const { caller, request_id: turnId } = request;
    const start = async (): Promise<Turn> =>
      (await this.services.submit(CreateToolDraft, request, client)).body;
    const awaited = { caller, conversationId: conversationOpenedBy(turnId), turnId };
    const { status, output, error, usage, trace_id } = await this.turns.untilSettled(
      awaited,
      start,
      client.signal,
    );
    if (!hasTurnEnded(status)) {
      throw new ToolbusError(
        'unavailable',
        'The draft is not ready. Ask again with the same Idempotency-Key.',
      );
    }
    const tool = status === 'completed' ? parseStoredJson<DraftedTool>(output) : undefined;
    return { status: 200, body: { status: tool ? 'succeeded' : 'failed', tool, error, usage, trace_id } };
  }
}

import { Injectable } from '@nestjs/common';
import {
  AppendMessage,
  CreateBrowserToken,
  CreateConversation,
  FollowConversation,
  GetConversation,
  GetTurn,
  type PayloadOf,
} from '#contracts';
import { EventStreams } from '../events/event-streams';
import { InlineFiles } from '../files/inline-files';
import { type Client, handle, type Reply } from '../requests/api-request';
import { isLimited } from '../requests/limited-keys';
import { ServiceClient } from '../requests/service-client';
import { unlessUnavailable } from '../waiting/wait';
import { unlessRateLimited } from '../waiting/wait-slots';
import { TurnHandlers } from './turn-handlers';

@Injectable()
export class ConversationHandlers {
  readonly handlers = [
    handle(CreateConversation, (request, client) => this.create(request, client)),
    handle(FollowConversation, async ({ caller, params, query }, client) => {
      // Events are read for the tenant, and shared by all its readers.
      if (isLimited(caller)) await this.services.read(GetConversation, caller, params.id, client.signal);
      const key = { tenant_id: caller.tenant_id, conversation_id: params.id };
      return this.eventStreams.followConversation(key, query.after ?? 0, client);
    }),
    handle(AppendMessage, (request, client) =>
      this.inlineFiles.forward(AppendMessage, request, request.params.id, client),
    ),
    handle(CreateBrowserToken, async (request, { signal }) => {
      // The registry, which issues the token, cannot check that the conversation exists, or whose it is.
      await this.services.read(GetConversation, request.caller, request.params.id, signal);
      return this.services.forward(CreateBrowserToken, request, signal);
    }),
  ];

  constructor(
    private readonly eventStreams: EventStreams,
    private readonly inlineFiles: InlineFiles,
    private readonly services: ServiceClient,
    private readonly turns: TurnHandlers,
  ) {}

  private async create(request: PayloadOf<typeof CreateConversation>, client: Client): Promise<Reply> {
    const {
      caller,
      body: { wait },
    } = request;
    const { signal } = client;
    const created = await this.services.submit(CreateConversation, request, client);
    const { id, opening_turn_id: turnId } = created.body;
    if (!turnId || wait === false) return created;

    const opening = this.turns.untilSettled(
      { caller, conversationId: id, turnId },
      () => this.services.read(GetTurn, caller, turnId, signal, Infinity),
      signal,
    );
    const opened = opening.then(() => this.services.read(GetConversation, caller, id, signal, Infinity));
    return {
      status: created.status,
      body: (await unlessUnavailable(unlessRateLimited(opened))) ?? created.body,
    };
  }
}

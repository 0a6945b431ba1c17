import { Injectable } from '@nestjs/common';
import { CheckBudget, CreateConversation, CreateTurn, derivedId, GetCall, GetConversation } from '#contracts';
import { HangUp, hasMonthlyLimit, InterruptConversation, newId, ResolvePhoneLine } from '#contracts';
import type { Conversation, PhoneParties } from '#contracts';
import { RequestPipeline } from '../../requests/request-pipeline';
import type { EventStream } from '../../requests/api-request';
import { ServiceClient } from '../../requests/service-client';
import { EventStreams } from '../../events/event-streams';
import { conversationIdOf, type PhoneCall, type ResolvedLine } from './phone-call';
import type { Cut } from './speech/speaker';

/** What a caller said is acted on even if they have hung up since. */
const NEVER = new AbortController().signal;

/** What a phone call asks of the other services. Only opening it and each turn count as requests. */
@Injectable()
export class PhoneConversations {
  constructor(
    private readonly pipeline: RequestPipeline,
    private readonly eventStreams: EventStreams,
    private readonly services: ServiceClient,
  ) {}

  async resolve(tenant_id: string, name: string): Promise<ResolvedLine> {
    const { line, context } = await this.services.request(ResolvePhoneLine, { tenant_id, name }, NEVER);
    const key_id = derivedId(tenant_id, 'phone line', name);
    return { line, caller: { ...context, key_id, scopes: ['run', 'read'] } };
  }

  async open(call: PhoneCall, phone: PhoneParties): Promise<void> {
    const { caller, line } = call;
    const { tenant_id, limits } = caller;
    await this.pipeline.checkRateLimit(caller, NEVER);
    // Otherwise the caller would be greeted by an agent that cannot answer.
    if (hasMonthlyLimit(limits)) await this.services.request(CheckBudget, { tenant_id, limits }, NEVER);
    const body = { agent: line.agent, variables: line.variables, phone };
    const identity = { request_id: conversationIdOf(call), fingerprint: call.sid };
    await this.services.request(
      CreateConversation,
      { ...identity, caller, params: {}, query: {}, body },
      NEVER,
    );
  }

  read(call: PhoneCall): Promise<Conversation> {
    return this.services.read(GetConversation, call.caller, conversationIdOf(call), NEVER);
  }

  async awaitsApproval({ caller }: PhoneCall, toolCallId: string, signal: AbortSignal): Promise<boolean> {
    const { call } = await this.services.read(GetCall, caller, toolCallId, signal);
    return call.status === 'awaiting_approval';
  }

  follow(call: PhoneCall, after: number, signal: AbortSignal): Promise<EventStream> {
    const key = { tenant_id: call.caller.tenant_id, conversation_id: conversationIdOf(call) };
    return this.eventStreams.followConversation(key, after, { signal });
  }

  /** Gives the turn's id. */
  async startTurn(call: PhoneCall, input: string): Promise<string> {
    // A changed limit or a deleted line holds from the next turn on.
    const { caller } = await this.resolve(call.caller.tenant_id, call.line.name);
    await this.pipeline.checkRateLimit(caller, NEVER);
    const body = { conversation_id: conversationIdOf(call), input, interrupt: true };
    const request = { request_id: newId(), caller, params: {}, query: {}, body };
    return (await this.services.request(CreateTurn, request, NEVER)).body.turn.id;
  }

  async hangUp(call: PhoneCall): Promise<void> {
    await this.services.request(
      HangUp,
      { tenant_id: call.caller.tenant_id, conversation_id: conversationIdOf(call) },
      NEVER,
    );
  }

  /** This interruption names its turn, so it is safe to retry. */
  async cut(call: PhoneCall, body: Cut): Promise<void> {
    const params = { id: conversationIdOf(call) };
    const request = { request_id: newId(), caller: call.caller, params, query: {}, body };
    await this.services.request(InterruptConversation, request, NEVER);
  }
}

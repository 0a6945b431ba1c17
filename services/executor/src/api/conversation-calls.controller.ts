import { Controller } from '@nestjs/common';
import { EventPattern, MessagePattern, Payload } from '@nestjs/microservices';
import {
  CallRequested,
  EraseCalls,
  ReadCallFates,
  ReadCallRecords,
  ReadCalls,
  WithdrawCall,
} from '#contracts';
import type { PayloadOf, ReplyOf } from '#contracts';
import { ConversationCalls } from '../admission/conversation-calls';
import { toRecord } from '../reporting/call-views';
import { ResumedCalls } from '../resuming/resumed-calls';
import { CallReader } from '../storage/call-reader';

/** What the orchestrator asks for, on behalf of conversations. */
@Controller()
export class ConversationCallsController {
  constructor(
    private readonly conversationCalls: ConversationCalls,
    private readonly reader: CallReader,
    private readonly resumed: ResumedCalls,
  ) {}

  @EventPattern<string>(CallRequested.subject)
  order(@Payload() order: PayloadOf<typeof CallRequested>): Promise<void> {
    return this.conversationCalls.order(order);
  }

  @MessagePattern(WithdrawCall.subject)
  async withdraw(@Payload() order: PayloadOf<typeof WithdrawCall>): Promise<ReplyOf<typeof WithdrawCall>> {
    await this.conversationCalls.withdraw(order);
    return {};
  }

  @MessagePattern(ReadCalls.subject)
  async read(@Payload() { tenant_id, ids }: PayloadOf<typeof ReadCalls>): Promise<ReplyOf<typeof ReadCalls>> {
    return { calls: await this.reader.statusesOf(tenant_id, ids) };
  }

  @MessagePattern(ReadCallRecords.subject)
  async readRecords(
    @Payload() { tenant_id, ids }: PayloadOf<typeof ReadCallRecords>,
  ): Promise<ReplyOf<typeof ReadCallRecords>> {
    return { records: (await this.reader.findBatch(tenant_id, ids)).map(toRecord) };
  }

  @MessagePattern(ReadCallFates.subject)
  async readFates(
    @Payload() { tenant_id, ids }: PayloadOf<typeof ReadCallFates>,
  ): Promise<ReplyOf<typeof ReadCallFates>> {
    return { fates: await Promise.all(ids.map((id) => this.resumed.fateOf(tenant_id, id))) };
  }

  @MessagePattern(EraseCalls.subject)
  async erase(@Payload() request: PayloadOf<typeof EraseCalls>): Promise<ReplyOf<typeof EraseCalls>> {
    return { still_open: await this.conversationCalls.erase(request.tenant_id, request.conversation_id) };
  }
}

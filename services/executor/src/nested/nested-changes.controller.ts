import { Controller } from '@nestjs/common';
import { EventPattern, Payload } from '@nestjs/microservices';
import { NestedChanged, type PayloadOf } from '#contracts';
import { CallReader } from '../storage/call-reader';
import { NestedCalls } from './nested-calls';

@Controller()
export class NestedChangesController {
  constructor(
    private readonly reader: CallReader,
    private readonly nested: NestedCalls,
  ) {}

  @EventPattern<string>(NestedChanged.subject)
  async follow(@Payload() { tenant_id, call_id }: PayloadOf<typeof NestedChanged>): Promise<void> {
    const call = await this.reader.find(tenant_id, call_id);
    if (call?.status === 'running') await this.nested.follow(call);
  }
}

import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { Bus } from '#bus';
import { GetUsage, type PayloadOf, RecordUsage, type ReplyOf } from '#contracts';
import { NotificationSender } from '../notifications/notification-sender';
import { Ledger } from './ledger';

@Controller()
export class LedgerController {
  constructor(
    private readonly ledger: Ledger,
    private readonly sender: NotificationSender,
    private readonly bus: Bus,
  ) {}

  @MessagePattern(RecordUsage.subject)
  async record(@Payload() { entries }: PayloadOf<typeof RecordUsage>): Promise<void> {
    const notifications = entries.flatMap((entry) =>
      entry.notice ? { ...entry, notice: entry.notice } : [],
    );
    await this.ledger.record(entries.filter((entry) => !entry.notice));
    for (const { tenant_id } of entries) this.bus.hint(tenant_id, 'usage');
    if (notifications.length > 0) await this.sender.accept(notifications);
  }

  @MessagePattern(GetUsage.subject)
  async get(@Payload() { caller, query }: PayloadOf<typeof GetUsage>): Promise<ReplyOf<typeof GetUsage>> {
    return { body: await this.ledger.usageIn(caller.tenant_id, query) };
  }
}

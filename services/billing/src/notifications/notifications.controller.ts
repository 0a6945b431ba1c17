import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { Bus } from '#bus';
import {
  GetNotification,
  ListNotifications,
  ResendNotification,
  RevealReceiver,
  ToolbusError,
} from '#contracts';
import type { PayloadOf, ReplyOf } from '#contracts';
import { NotificationHistory } from './history';
import { NotificationSender } from './notification-sender';

@Controller()
export class NotificationsController {
  constructor(
    private readonly history: NotificationHistory,
    private readonly sender: NotificationSender,
    private readonly bus: Bus,
  ) {}

  @MessagePattern(ListNotifications.subject)
  async list(
    @Payload() request: PayloadOf<typeof ListNotifications>,
  ): Promise<ReplyOf<typeof ListNotifications>> {
    return { body: await this.history.list(request) };
  }

  @MessagePattern(GetNotification.subject)
  async get(
    @Payload() { caller, params }: PayloadOf<typeof GetNotification>,
  ): Promise<ReplyOf<typeof GetNotification>> {
    return { body: await this.history.get(caller.tenant_id, params.id) };
  }

  @MessagePattern(ResendNotification.subject)
  async resend(
    @Payload() { caller: { tenant_id }, params }: PayloadOf<typeof ResendNotification>,
  ): Promise<ReplyOf<typeof ResendNotification>> {
    const { id, subscription_id } = await this.history.get(tenant_id, params.id);
    const { receiver } = await this.bus.request(RevealReceiver, { tenant_id, id: subscription_id });
    if (!receiver) throw new ToolbusError('conflict', 'Its subscription is disabled or deleted.');
    await this.history.reopen(tenant_id, id);
    this.sender.wake();
    return { body: {} };
  }
}

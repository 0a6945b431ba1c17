import { Controller } from '@nestjs/common';
import { EventPattern, Payload } from '@nestjs/microservices';
import { type PayloadOf, UserConnected } from '#contracts';
import { ConnectionWaits } from './connection-waits';

@Controller()
export class ConnectionsController {
  constructor(private readonly waits: ConnectionWaits) {}

  @EventPattern<string>(UserConnected.subject)
  resume(@Payload() key: PayloadOf<typeof UserConnected>): Promise<void> {
    return this.waits.resume(key);
  }
}

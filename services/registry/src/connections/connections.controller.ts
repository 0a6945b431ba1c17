import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { AreConnected, CheckConnectorUrls, ConfirmConnection, CreateConnectionLink } from '#contracts';
import { DeleteConnection, FinishConsent, hasCode, invalidField, ListConnections } from '#contracts';
import { OpenConnectLink, SaveConnection } from '#contracts';
import type { ConnectionKey, ConnectStep, PayloadOf, ReplyOf } from '#contracts';
import { Egress } from '#egress';
import { isShared } from '../connectors/connectors';
import { ConnectionReader } from './connection-reader';
import { isConnected } from './connection-rows';
import { Connections } from './connections';
import { ConsentFlow } from './consent-flow';

@Controller()
export class ConnectionsController {
  constructor(
    private readonly connections: Connections,
    private readonly reader: ConnectionReader,
    private readonly flow: ConsentFlow,
    private readonly egress: Egress,
  ) {}

  @MessagePattern(ListConnections.subject)
  list(@Payload() request: PayloadOf<typeof ListConnections>): Promise<ReplyOf<typeof ListConnections>> {
    return this.connections.list(request);
  }

  @MessagePattern(SaveConnection.subject)
  save(@Payload() request: PayloadOf<typeof SaveConnection>): Promise<ReplyOf<typeof SaveConnection>> {
    return this.connections.save(request);
  }

  @MessagePattern(CreateConnectionLink.subject)
  link(
    @Payload() request: PayloadOf<typeof CreateConnectionLink>,
  ): Promise<ReplyOf<typeof CreateConnectionLink>> {
    return this.connections.link(request);
  }

  @MessagePattern(ConfirmConnection.subject)
  confirm(
    @Payload() request: PayloadOf<typeof ConfirmConnection>,
  ): Promise<ReplyOf<typeof ConfirmConnection>> {
    return this.connections.confirm(request);
  }

  @MessagePattern(DeleteConnection.subject)
  delete(@Payload() request: PayloadOf<typeof DeleteConnection>): Promise<ReplyOf<typeof DeleteConnection>> {
    return this.connections.delete(request);
  }

  @MessagePattern(OpenConnectLink.subject)
  openLink(@Payload() { token, key }: PayloadOf<typeof OpenConnectLink>): Promise<ConnectStep> {
    return this.flow.open(token, key);
  }

  @MessagePattern(FinishConsent.subject)
  finishConsent(@Payload() callback: PayloadOf<typeof FinishConsent>): Promise<ConnectStep> {
    return this.flow.finish(callback);
  }

  @MessagePattern(AreConnected.subject)
  async areConnected(
    @Payload() { connections }: PayloadOf<typeof AreConnected>,
  ): Promise<ReplyOf<typeof AreConnected>> {
    return { connected: await Promise.all(connections.map((key) => this.needsNoConsent(key))) };
  }

  @MessagePattern(CheckConnectorUrls.subject)
  async checkUrls(@Payload() { urls }: PayloadOf<typeof CheckConnectorUrls>): Promise<void> {
    for (const [field, text] of Object.entries(urls)) {
      const url = URL.parse(text);
      if (!url || (await this.egress.isConfidential(url))) continue;
      throw invalidField(
        field,
        'must start with https://. Only a private address that the operator has listed in TOOLBUS_EGRESS_ALLOW may use http://',
      );
    }
  }

  /** Also true where consent could not help, so that the call goes on and meets the reason. */
  private async needsNoConsent(key: ConnectionKey): Promise<boolean> {
    try {
      const { connector, row } = await this.reader.find(key);
      return !connector || isShared(connector) || (row !== undefined && isConnected(row, connector));
    } catch (error) {
      if (hasCode(error, 'not_found')) return false;
      throw error;
    }
  }
}

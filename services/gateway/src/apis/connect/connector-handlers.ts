import { Injectable } from '@nestjs/common';
import { Config } from '#config';
import { CheckConnectorUrls, connectCallbackPath, ConnectorOperations, SERVICE_URL_FIELDS } from '#contracts';
import type { Caller, Connector, ConnectorInput } from '#contracts';
import { handle } from '../../requests/api-request';
import { ServiceClient } from '../../requests/service-client';

const { save, get, getVersion, restore, list, listVersions } = ConnectorOperations;

/** Adds to each connector the URI to which its service is to send users back. */
@Injectable()
export class ConnectorHandlers {
  readonly handlers = [
    ...[save, get, getVersion, restore].map((operation) =>
      handle(operation, async (request, { signal }) => {
        if (operation === save) await this.checkPlainUrls(request.body as ConnectorInput, signal);
        const { status, body } = await this.services.forward(operation, request, signal);
        return { status, body: this.withRedirectUri(body, request.caller) };
      }),
    ),
    ...[list, listVersions].map((operation) =>
      handle(operation, async (request, { signal }) => {
        const { status, body } = await this.services.forward(operation, request, signal);
        const data = body.data.map((connector) => this.withRedirectUri(connector, request.caller));
        return { status, body: { ...body, data } };
      }),
    ),
  ];

  constructor(
    private readonly config: Config,
    private readonly services: ServiceClient,
  ) {}

  /** Only for an early refusal. The egress guard decides again at each request. */
  private async checkPlainUrls(connector: ConnectorInput, signal: AbortSignal): Promise<void> {
    const plain = SERVICE_URL_FIELDS.filter((field) => /^http:/i.test(connector[field] ?? ''));
    const urls = Object.fromEntries(plain.map((field) => [field, connector[field]!]));
    if (plain.length > 0) await this.services.request(CheckConnectorUrls, { urls }, signal);
  }

  private withRedirectUri(connector: Connector, { tenant_id }: Caller): Connector {
    const base = connector.grant === 'authorization_code' ? this.config.connectUrl : undefined;
    return { ...connector, redirect_uri: base && base + connectCallbackPath(tenant_id, connector.name) };
  }
}

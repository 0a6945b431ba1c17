import { Injectable } from '@nestjs/common';
import { Config } from '#config';
import { connectCallbackPath, GetAccount } from '#contracts';
import { handle } from '../requests/api-request';
import { ServiceClient } from '../requests/service-client';

/** Adds the addresses that only the gateway's settings hold. */
@Injectable()
export class AccountHandlers {
  readonly handlers = [
    handle(GetAccount, async (request, { signal }) => {
      const { status, body } = await this.services.forward(GetAccount, request, signal);
      const { publicUrl, traceUrl, connectUrl } = this.config;
      const redirect_uri_prefix =
        connectUrl && connectUrl + connectCallbackPath(request.caller.tenant_id, '');
      return { status, body: { ...body, public_url: publicUrl, trace_url: traceUrl, redirect_uri_prefix } };
    }),
  ];

  constructor(
    private readonly config: Config,
    private readonly services: ServiceClient,
  ) {}
}

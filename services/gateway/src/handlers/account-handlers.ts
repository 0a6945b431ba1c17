import { Injectable } from '@nestjs/common';
import { Config } from '#config';
import { GetAccount } from '#contracts';
import { handle } from '../requests/api-request';
import { ServiceClient } from '../requests/service-client';

/** Adds the addresses that only the gateway's settings hold. */
@Injectable()
export class AccountHandlers {
  readonly handlers = [
    handle(GetAccount, async (request, { signal }) => {
      const { status, body } = await this.services.forward(GetAccount, request, signal);
      const { publicUrl, traceUrl } = this.config;
      return { status, body: { ...body, public_url: publicUrl, trace_url: traceUrl } };
    }),
  ];

  constructor(
    private readonly config: Config,
    private readonly services: ServiceClient,
  ) {}
}

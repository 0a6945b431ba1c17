import { Injectable } from '@nestjs/common';
import { Config } from '#config';
import { type Caller, type PhoneLine, PhoneLineOperations, phoneLinePath, ToolbusError } from '#contracts';
import { handle } from '../requests/api-request';
import { ServiceClient } from '../requests/service-client';

const { save, get, getVersion, restore, list, listVersions } = PhoneLineOperations;

/** Adds to each line the URL that Twilio is to call. */
@Injectable()
export class PhoneLineHandlers {
  readonly handlers = [
    ...[save, get, getVersion, restore].map((operation) =>
      handle(operation, async (request, { signal }) => {
        if (operation === save) this.requirePublicUrl();
        const { status, body } = await this.services.forward(operation, request, signal);
        return { status, body: this.withUrl(body, request.caller) };
      }),
    ),
    ...[list, listVersions].map((operation) =>
      handle(operation, async (request, { signal }) => {
        const { status, body } = await this.services.forward(operation, request, signal);
        return {
          status,
          body: { ...body, data: body.data.map((line) => this.withUrl(line, request.caller)) },
        };
      }),
    ),
  ];

  constructor(
    private readonly config: Config,
    private readonly services: ServiceClient,
  ) {}

  private requirePublicUrl(): void {
    if (this.config.publicUrl) return;
    const detail =
      'The operator must first set TOOLBUS_PUBLIC_URL to the address at which Twilio reaches Toolbus.';
    throw new ToolbusError('conflict', detail);
  }

  private withUrl(line: PhoneLine, { tenant_id }: Caller): PhoneLine {
    const { publicUrl } = this.config;
    return { ...line, voice_url: publicUrl && publicUrl + phoneLinePath(tenant_id, line.name) };
  }
}

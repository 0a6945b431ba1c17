import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { AdmitRequest, AdmitUserRequest, type PayloadOf } from '#contracts';
import { RequestRates } from './request-rates';

@Controller()
export class RequestRateController {
  constructor(private readonly rates: RequestRates) {}

  @MessagePattern(AdmitRequest.subject)
  admit(@Payload() admission: PayloadOf<typeof AdmitRequest>): Promise<void> {
    return this.rates.admit(admission);
  }

  @MessagePattern(AdmitUserRequest.subject)
  admitForUser(@Payload() admission: PayloadOf<typeof AdmitUserRequest>): Promise<void> {
    return this.rates.admitForUser(admission);
  }
}

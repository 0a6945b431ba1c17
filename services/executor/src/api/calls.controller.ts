import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import {
  ApproveCall,
  CancelCall,
  CreateCall,
  CreateModelCall,
  GetCall,
  isUnsuccessful,
  ListCalls,
  RejectCall,
  ResolveCall,
  RetryCall,
} from '#contracts';
import type { CallRecord, PayloadOf, ReplyOf } from '#contracts';
import { Approvals } from '../admission/approvals';
import { StandaloneCalls } from '../admission/standalone-calls';
import { CallChanges } from '../calls/call-changes';
import { abandonCall } from '../calls/cancel-call';
import type { StoredCall } from '../calls/stored-call';
import { Resolutions } from '../repeats/resolutions';
import { toRecord } from '../reporting/call-views';
import { CallList } from '../storage/call-list';
import { CallReader } from '../storage/call-reader';
import { RetryChains } from '../storage/retry-chains';
import { requireNoTest } from '../suites/require-no-test';

type OneCall = Promise<ReplyOf<typeof GetCall>>;

/** What clients ask for, through the gateway. */
@Controller()
export class CallsController {
  constructor(
    private readonly standaloneCalls: StandaloneCalls,
    private readonly approvals: Approvals,
    private readonly resolutions: Resolutions,
    private readonly changes: CallChanges,
    private readonly reader: CallReader,
    private readonly calls: CallList,
    private readonly chains: RetryChains,
  ) {}

  @MessagePattern(CreateCall.subject)
  async create(@Payload() request: PayloadOf<typeof CreateCall>): OneCall {
    return { body: toRecord(await this.standaloneCalls.create(request)) };
  }

  @MessagePattern(CreateModelCall.subject)
  async createForModel(@Payload() request: PayloadOf<typeof CreateModelCall>): OneCall {
    return { body: toRecord(await this.standaloneCalls.create(request, 'record')) };
  }

  @MessagePattern(RetryCall.subject)
  async retry(@Payload() request: PayloadOf<typeof RetryCall>): OneCall {
    return { body: toRecord(await this.standaloneCalls.retry(request)) };
  }

  @MessagePattern(GetCall.subject)
  async get(@Payload() { caller, params }: PayloadOf<typeof GetCall>): OneCall {
    const call = await this.reader.get(caller, params.id);
    const [record] = await this.withRetries(caller.tenant_id, [call]);
    return { body: record! };
  }

  @MessagePattern(ListCalls.subject)
  async list(@Payload() { caller, query }: PayloadOf<typeof ListCalls>): Promise<ReplyOf<typeof ListCalls>> {
    const page = await this.calls.page(caller, query);
    return { body: { ...page, data: await this.withRetries(caller.tenant_id, page.data) } };
  }

  @MessagePattern(CancelCall.subject)
  async cancel(@Payload() { caller, params }: PayloadOf<typeof CancelCall>): OneCall {
    const named = await this.reader.get(caller, params.id);
    requireNoTest(named, 'cancelled');
    const { call } = await this.changes.apply(named, abandonCall);
    return { body: toRecord(call) };
  }

  @MessagePattern(ApproveCall.subject)
  async approve(@Payload() request: PayloadOf<typeof ApproveCall>): OneCall {
    return { body: toRecord(await this.approvals.record(request, true)) };
  }

  @MessagePattern(RejectCall.subject)
  async reject(@Payload() request: PayloadOf<typeof RejectCall>): OneCall {
    return { body: toRecord(await this.approvals.record(request, false)) };
  }

  @MessagePattern(ResolveCall.subject)
  async resolve(@Payload() request: PayloadOf<typeof ResolveCall>): OneCall {
    return { body: toRecord(await this.resolutions.record(request)) };
  }

  private async withRetries(tenantId: string, calls: StoredCall[]): Promise<CallRecord[]> {
    const retriable = calls.filter(({ status }) => isUnsuccessful(status));
    const retryIds = await this.chains.retriesOf(
      tenantId,
      retriable.map(({ id }) => id),
    );
    return calls.map(toRecord).map((record) => {
      const retried_as = retryIds.get(record.call.id);
      return retried_as ? { ...record, call: { ...record.call, retried_as } } : record;
    });
  }
}

import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { CreateSuiteRun, GetSuiteRun, type PayloadOf, type SuiteRun, SuiteRunEnded } from '#contracts';
import { MemoryBudgets, REQUEST_WAIT_MS } from '../memory/memory-budgets';
import { type Client, handle, type Reply } from '../requests/api-request';
import { ServiceClient } from '../requests/service-client';
import { Waits } from '../waiting/waits';

@Injectable()
export class SuiteRunHandlers {
  readonly handlers = [handle(CreateSuiteRun, (request, client) => this.create(request, client))];

  constructor(
    private readonly budgets: MemoryBudgets,
    private readonly bus: Bus,
    private readonly services: ServiceClient,
    private readonly waits: Waits,
  ) {}

  private async create(request: PayloadOf<typeof CreateSuiteRun>, client: Client): Promise<Reply<SuiteRun>> {
    const { caller, body, request_id: runId } = request;
    const start = async (): Promise<SuiteRun> =>
      (await this.services.submit(CreateSuiteRun, request, client)).body;
    if (body.wait === false) return { status: 202, body: await start() };

    const read = (): Promise<SuiteRun> => this.services.read(GetSuiteRun, caller, runId, client.signal, 0);
    const run = await this.waits.untilSettled<SuiteRun>(
      {
        waiter: { tenantId: caller.tenant_id },
        listen: (receive) => this.bus.listen(SuiteRunEnded, runId, () => receive()),
        start,
        read: () => this.budgets.read(GetSuiteRun.owner, caller.tenant_id, read, { waitMs: REQUEST_WAIT_MS }),
        isSettled: hasEnded,
      },
      client.signal,
    );
    return { status: hasEnded(run) ? 200 : 202, body: run };
  }
}

function hasEnded({ status }: SuiteRun): boolean {
  return status !== 'running';
}

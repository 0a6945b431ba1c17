import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { FairSemaphore } from '#concurrency';
import { Config } from '#config';
import { AbortUpload, BeginUpload, DescribeFiles, FinishUpload, HoldFiles } from '#contracts';
import { isOutage, ReadFilePiece, WriteFilePiece } from '#contracts';
import { retryDuringOutage } from '#runtime';
import { type FileRequests, FileStore } from './file-store';

/** Further pieces wait here. On the bus they would use up the budget that large turns and results need too. */
const PIECES_IN_FLIGHT = { total: 12, perTenant: 6 };

/** Reaches the orchestrator's files from another service. Each request waits out a short outage. */
@Injectable()
export class FileClient extends FileStore {
  constructor(bus: Bus, config: Config) {
    super(overBus(bus, config));
  }
}

function overBus(bus: Bus, { patienceMs }: Config): FileRequests {
  const inFlight = new FairSemaphore(PIECES_IN_FLIGHT);
  // The wait is counted from the first failure, as a piece may have queued for long before that.
  const patiently = <T>(send: () => Promise<T>): Promise<T> =>
    send().catch((error: unknown) => {
      if (!isOutage(error) || patienceMs === 0) throw error;
      return retryDuringOutage(AbortSignal.timeout(patienceMs), send);
    });
  const paced = <T>(tenantId: string, send: () => Promise<T>): Promise<T> =>
    patiently(() => inFlight.run(tenantId, 1, send));
  return {
    begin: (payload) => patiently(() => bus.request(BeginUpload, payload)),
    write: (payload) => paced(payload.tenant_id, () => bus.request(WriteFilePiece, payload)),
    finish: (payload) => patiently(() => bus.request(FinishUpload, payload)),
    abort: (payload) => bus.request(AbortUpload, payload),
    read: (payload) => paced(payload.tenant_id, () => bus.request(ReadFilePiece, payload)),
    describe: (payload) => patiently(() => bus.request(DescribeFiles, payload)),
    hold: (payload) => patiently(() => bus.request(HoldFiles, payload)),
  };
}

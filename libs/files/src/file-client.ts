import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { FairSemaphore } from '#concurrency';
import { Config } from '#config';
import { AbortUpload, BeginUpload, DescribeFiles, FinishUpload, HoldFiles } from '#contracts';
import { type PayloadOf, ReadFilePiece, type ReplyOf, type RequestDefinition } from '#contracts';
import { WriteFilePiece } from '#contracts';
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
  const patiently = <D extends RequestDefinition>(request: D, payload: PayloadOf<D>): Promise<ReplyOf<D>> =>
    retryDuringOutage(AbortSignal.timeout(patienceMs), () => bus.request(request, payload));
  const paced = <D extends RequestDefinition>(
    request: D,
    payload: PayloadOf<D> & { tenant_id: string },
  ): Promise<ReplyOf<D>> =>
    retryDuringOutage(AbortSignal.timeout(patienceMs), () =>
      inFlight.run(payload.tenant_id, 1, () => bus.request(request, payload)),
    );
  return {
    begin: (payload) => patiently(BeginUpload, payload),
    write: (payload) => paced(WriteFilePiece, payload),
    finish: (payload) => paced(FinishUpload, payload),
    abort: (payload) => bus.request(AbortUpload, payload),
    read: (payload) => paced(ReadFilePiece, payload),
    describe: (payload) => patiently(DescribeFiles, payload),
    hold: (payload) => patiently(HoldFiles, payload),
  };
}

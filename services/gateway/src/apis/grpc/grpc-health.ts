import { status } from '@grpc/grpc-js';
import { concatMap, distinctUntilKeyChanged, endWith, type Observable, ReplaySubject } from 'rxjs';
import { takeUntil, throwError, timer } from 'rxjs';
import type { Lifecycle } from '#runtime';
import { SERVICE_NAME } from './loaded-proto';

const WATCH_MS = 1000;
const KNOWN_SERVICES = ['', SERVICE_NAME];

/** Without `List`: proto-loader misdescribes the map in its reply, and grpcurl then refuses the whole service. */
export const HEALTH_PROTO = `syntax = "proto3";
  package grpc.health.v1;
  message HealthCheckRequest { string service = 1; }
  message HealthCheckResponse {
    enum ServingStatus { UNKNOWN = 0; SERVING = 1; NOT_SERVING = 2; SERVICE_UNKNOWN = 3; }
    ServingStatus status = 1;
  }
  service Health {
    rpc Check(HealthCheckRequest) returns (HealthCheckResponse);
    rpc Watch(HealthCheckRequest) returns (stream HealthCheckResponse);
  }`;

interface HealthRequest {
  service?: string;
}

interface Health {
  status: 'SERVING' | 'NOT_SERVING' | 'SERVICE_UNKNOWN';
}

/** The standard health service. It says what /readyz says. */
export class GrpcHealth {
  private readonly draining = new ReplaySubject<void>();

  constructor(private readonly lifecycle: Lifecycle) {
    lifecycle.onDrain(() => this.draining.next());
  }

  check({ service = '' }: HealthRequest): Promise<Health> | Observable<never> {
    if (KNOWN_SERVICES.includes(service)) return this.healthOf(service);
    return throwError(() => ({ code: status.NOT_FOUND, details: `The only service is ${SERVICE_NAME}.` }));
  }

  /** The stream ends when shutdown begins, or it would hold up the drain. */
  watch({ service = '' }: HealthRequest): Observable<Health> {
    return timer(0, WATCH_MS).pipe(
      concatMap(() => this.healthOf(service)),
      takeUntil(this.draining),
      endWith<Health, [Health]>({ status: 'NOT_SERVING' }),
      distinctUntilKeyChanged('status'),
    );
  }

  private async healthOf(service: string): Promise<Health> {
    if (!KNOWN_SERVICES.includes(service)) return { status: 'SERVICE_UNKNOWN' };
    return { status: (await this.lifecycle.isReady()) ? 'SERVING' : 'NOT_SERVING' };
  }
}

import type { ServiceName } from '#contracts';
import { resultWithin } from './result-within';

interface Drainable {
  name: ServiceName;
  drain(): Promise<void>;
}

const WORKERS: ServiceName[] = ['orchestrator', 'executor'];

/**
 * Drains each service while those that it depends on still answer. Workers go on starting calls for the
 * gateway's waiting clients during the first half of the time, which leaves those calls the second half to end.
 */
export async function drainInOrder(services: Drainable[], drainMs: number): Promise<void> {
  const drain = (stage: Drainable[]): Promise<unknown> =>
    Promise.all(stage.map((service) => service.drain()));
  const gateway = services.filter(({ name }) => name === 'gateway');
  const workers = services.filter(({ name }) => WORKERS.includes(name));
  const others = services.filter((service) => !gateway.includes(service) && !workers.includes(service));

  const gatewayDrained = drain(gateway);
  await resultWithin(drainMs / 2, gatewayDrained);
  await Promise.all([gatewayDrained, drain(workers)]);
  await drain(others);
}

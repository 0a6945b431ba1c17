export { Lifecycle } from './lifecycle';
export { migrate } from './migrate';
export { resultWithin } from './result-within';
export { retryDuringOutage } from './retry-during-outage';
export type { ServiceDefinition } from './service-definition';
export { type RunningServices, startServices } from './start-services';
export { serveUntilSignalled } from './serve-until-signalled';

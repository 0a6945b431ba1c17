export { Lifecycle } from './lifecycle';
export { migrate } from './migrate';
export { outlastOutage } from './outlast-outage';
export type { ServiceDefinition } from './service-definition';
export { type RunningServices, startServices } from './start-services';
export { serveUntilSignalled } from './serve-until-signalled';

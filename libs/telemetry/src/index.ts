export { createLog, Log, type LogDestination } from './log';
export { backlogReadings, Metrics, type Reading } from './metrics';
export { startTracing } from './span-export';
export { childTraceparent, currentTraceparent, traceIdOf, withTraceparent } from './traceparent';
export { Tracing } from './tracing';

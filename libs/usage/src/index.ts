export { outboxGauges, USAGE_OUTBOX_TABLE } from './outbox';
export { UsageRelay } from './usage-relay';

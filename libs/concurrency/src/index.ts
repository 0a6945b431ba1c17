export { BytesByTenant, FairSemaphore } from './fair-semaphore';
export { KeyedQueue } from './keyed-queue';
export { RoundAllowance } from './round-allowance';

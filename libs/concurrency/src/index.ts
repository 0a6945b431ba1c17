export { BytesByTenant, FairSemaphore } from './fair-semaphore';
export { KeyedQueue } from './keyed-queue';

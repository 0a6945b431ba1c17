import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { isLazy, stringifyJson } from '#json';
import type { CallSpec } from '../calls/stored-call';
import { MemoryBudget, MIB } from './memory-budget';
import { SchedulerWakeup } from './scheduler-wakeup';
import { keyOf, type ToolQueue } from './tool-queue';

/** Smaller calls are bounded by their slots alone, so they never wait for other tools' large calls. */
const LARGE_CALL_BYTES = 128 * 1024;
/** What V8 needs for one value or key, apart from its text. */
const VALUE_BYTES = 48;

/** Bounds the memory that large calls hold while their endpoints work. The others wait in PostgreSQL. */
@Injectable()
export class RequestMemory {
  private readonly budget = new MemoryBudget({ replica: 128 * MIB, tenant: 64 * MIB, tool: 32 * MIB });
  /** A call's size is known only once it is prepared, so its queue's last large call serves as the estimate. */
  private readonly recentSizes = new LRUCache<string, number>({ max: 10_000, ttl: 10_000 });

  constructor(private readonly wakeup: SchedulerWakeup) {}

  /** How many more of the queue's calls are worth claiming and preparing. */
  callsThatFit(queue: ToolQueue): number {
    const size = this.recentSizes.get(keyOf(queue));
    return size === undefined ? Infinity : Math.ceil(this.budget.room(queue) / size);
  }

  /** Gives a function that frees the memory, or nothing if there is no room. */
  tryReserve(queue: ToolQueue, spec: CallSpec, insertedBytes: number): (() => void) | undefined {
    // An attempt holds both the call and the request that is written from it.
    const bytes = 2 * (heapBytesOf(spec) + insertedBytes);
    if (bytes < LARGE_CALL_BYTES) return () => undefined;
    this.recentSizes.set(keyOf(queue), bytes);
    if (this.budget.room(queue) === 0) return undefined;
    const reservation = this.budget.reserve(queue, bytes);
    return () => {
      reservation.release();
      this.wakeup.wake();
    };
  }
}

/** An estimate. The length of the JSON would not do: parsed, `[{},{}]` is twenty times as large. */
function heapBytesOf(value: unknown): number {
  if (typeof value === 'string') return VALUE_BYTES + value.length;
  // It is held as text, and walking it would build it.
  if (isLazy(value)) return stringifyJson(value).length;
  let bytes = VALUE_BYTES;
  if (Array.isArray(value)) for (const item of value) bytes += heapBytesOf(item);
  else if (typeof value === 'object' && value !== null) {
    for (const key in value) bytes += key.length + heapBytesOf((value as Record<string, unknown>)[key]);
  }
  return bytes;
}

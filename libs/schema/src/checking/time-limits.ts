import { AsyncLocalStorage } from 'node:async_hooks';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { GCProfiler } from 'node:v8';
import { createContext, Script } from 'node:vm';
import { LRUCache } from 'lru-cache';

export class TimeLimitExceeded extends Error {}

/** The time-out counts wall time. A busy machine or a garbage collection can use that up, so work is retried. */
const MAX_TRIES = 4;

const context = createContext({ work: undefined });
const callWork = new Script('work()');

/**
 * Runs `work`, which must be safe to stop and to repeat, and throws TimeLimitExceeded once it has used its time.
 * Only V8's own time-out can stop a running regular expression. Arming it costs about 0.1 ms.
 */
function withinCpuTime<T>(limitMs: number, work: () => T): T {
  let usedMs = 0;
  for (let tries = 0; tries < MAX_TRIES && usedMs < 0.75 * limitMs; tries++) {
    const stopTiming = timeOwnWork();
    context.work = work;
    try {
      return callWork.runInContext(context, { timeout: Math.ceil(limitMs) * 2 ** tries }) as T;
    } catch (error) {
      const { code, name } = error as NodeJS.ErrnoException;
      if (name === 'RangeError') break;
      if (code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    } finally {
      context.work = undefined;
      usedMs += stopTiming();
    }
  }
  throw new TimeLimitExceeded();
}

/** Leaves out full garbage collections, whose length depends on all that the process holds. */
function timeOwnWork(): () => number {
  const [elapsedMs, collections] = [timeThread(), new GCProfiler()];
  collections.start();
  return () => {
    const full = collections.stop().statistics.filter(({ gcType }) => gcType === 'MarkSweepCompact');
    return elapsedMs(full.reduce((ms, { cost }) => ms + cost / 1000, 0));
  };
}

/** The clock also counts other processes, and the CPU time other threads, so the lesser is nearer the truth. */
function timeThread(): (pausedMs?: number) => number {
  const [start, cpu] = [performance.now(), process.cpuUsage()];
  return (pausedMs = 0) => Math.min(performance.now() - start - pausedMs, process.cpuUsage(cpu).user / 1000);
}

/** Together these stay below the time that a lease lasts without renewal. */
const BURST_MS = 3000;
const MAX_OVERDRAFT_MS = 500;
/** Budget regained per millisecond without schema work, so that slow schemas get a third of the time at most. */
const REFILL_RATE = 0.5;
/** An ordinary check is over within this, and so costs nothing however many there are. */
const FREE_MS = 1;
/** A schema that has timed out, or a tenant without budget, gets the usual limit divided by this. */
const PENALTY_DIVISOR = 20;
/** Enough for the slowest compilation that is allowed. */
const RESTORED_MS = 2500;

/** A token bucket of the time for which one tenant's schemas may run. Each `now` is in milliseconds. */
export class CpuBudget {
  private balanceMs = BURST_MS;
  private refilledAt = -Infinity;
  /** The schemas that have run out of time since the budget was last full. */
  private timedOutSchemas = new WeakSet<object>();

  /** For the copy that another thread keeps, which follows the balance of the main thread's. */
  setBalance(balanceMs: number, now: number): void {
    [this.balanceMs, this.refilledAt] = [balanceMs, now];
    if (balanceMs === BURST_MS) this.timedOutSchemas = new WeakSet();
  }

  balanceAt(now: number): number {
    this.refill(now);
    return this.balanceMs;
  }

  /** How much of its usual limit a piece of work gets. At 0 it must not start. */
  grant(limitMs: number, now: number, schema?: object): number {
    this.refill(now);
    const reducedMs = limitMs / PENALTY_DIVISOR;
    if (schema && this.timedOutSchemas.has(schema)) return this.balanceMs > 0 ? reducedMs : 0;
    if (this.balanceMs <= -MAX_OVERDRAFT_MS) return 0;
    return Math.min(limitMs, Math.max(this.balanceMs, reducedMs));
  }

  /** For work that was granted and has just ended. The budget does not refill while work runs. */
  charge(usedMs: number, now: number): void {
    this.balanceMs -= Math.max(0, usedMs - FREE_MS);
    this.refilledAt = now;
  }

  recordTimeout(schema: object): void {
    this.timedOutSchemas.add(schema);
  }

  msUntilRestored(now: number): number {
    this.refill(now);
    return Math.ceil(Math.max(0, RESTORED_MS - this.balanceMs) / REFILL_RATE);
  }

  private refill(now: number): void {
    const wasFull = this.balanceMs === BURST_MS;
    this.balanceMs = Math.min(BURST_MS, this.balanceMs + (now - this.refilledAt) * REFILL_RATE);
    this.refilledAt = now;
    if (!wasFull && this.balanceMs === BURST_MS) this.timedOutSchemas = new WeakSet();
  }
}

/** The work got less than its usual limit, so it may well succeed later. */
export class CpuBudgetSpent extends TimeLimitExceeded {
  constructor(readonly retryAfterMs: number) {
    super();
  }
}

const currentTenant = new AsyncLocalStorage<string | undefined>();
const budgets = new LRUCache<string, CpuBudget>({ max: 10_000, memoMethod: () => new CpuBudget() });

/** Charges this tenant's budget for the schema work in `work`, and in all that it starts. */
export function withSchemaBudgetOf<T>(tenantId: string | undefined, work: () => T): T {
  return currentTenant.run(tenantId, work);
}

export function budgetOwner(): string | undefined {
  return currentTenant.getStore();
}

export interface LentBudget {
  tenantId: string;
  balanceMs: number;
}

/** For work in another thread, which gets the tenant's balance and reports how much of it was used. */
export async function lendBudget<T extends { usedMs: number }>(
  work: (lent?: LentBudget) => Promise<T>,
): Promise<T> {
  const tenantId = budgetOwner();
  if (tenantId === undefined) return work();
  const budget = budgets.memo(tenantId);
  const done = await work({ tenantId, balanceMs: budget.balanceAt(performance.now()) });
  budget.charge(done.usedMs, performance.now());
  return done;
}

/** The other thread's side of `lendBudget`. */
export function withLentBudget<T>(
  lent: LentBudget | undefined,
  work: () => T,
): { result: T; usedMs: number } {
  if (!lent) return { result: work(), usedMs: 0 };
  const budget = budgets.memo(lent.tenantId);
  budget.setBalance(lent.balanceMs, performance.now());
  const result = withSchemaBudgetOf(lent.tenantId, work);
  return { result, usedMs: Math.max(0, lent.balanceMs - budget.balanceAt(performance.now())) };
}

/** Call between schemas of a batch. It yields to the event loop, and waits for the budget if that is low. */
export async function paceSchemaWork(): Promise<void> {
  const waitMs = currentBudget()?.msUntilRestored(performance.now());
  await (waitMs ? sleep(waitMs) : nextTurn());
}

/** As `withinCpuTime`, within the tenant's budget too. A `schema` that runs out of time gets less from then on. */
export function withinCpuBudget<T>(limitMs: number, work: () => T, schema?: object): T {
  const budget = currentBudget();
  if (!budget) return withinCpuTime(limitMs, work);
  const grantedMs = budget.grant(limitMs, performance.now(), schema);
  try {
    if (grantedMs === 0) throw new TimeLimitExceeded();
    return charging(budget, () => withinCpuTime(grantedMs, work));
  } catch (error) {
    if (!(error instanceof TimeLimitExceeded)) throw error;
    if (schema && grantedMs > 0) budget.recordTimeout(schema);
    throw grantedMs < limitMs ? new CpuBudgetSpent(budget.msUntilRestored(performance.now())) : error;
  }
}

function currentBudget(): CpuBudget | undefined {
  const tenantId = currentTenant.getStore();
  return tenantId === undefined ? undefined : budgets.memo(tenantId);
}

function charging<T>(budget: CpuBudget, work: () => T): T {
  const elapsedMs = timeThread();
  try {
    return work();
  } finally {
    budget.charge(elapsedMs(), performance.now());
  }
}

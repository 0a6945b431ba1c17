import { Injectable } from '@nestjs/common';
import { Config } from '#config';
import { hasCallEnded, isOutage, LIMITS } from '#contracts';
import { type JsonObject, stringifyJson } from '#json';
import { fillText, InsertBudget } from '#placeholders';
import { Lifecycle } from '#runtime';
import { Log } from '#telemetry';
import { CallChanges, type Changed } from '../calls/call-changes';
import { failureOf } from '../calls/failures';
import { isTestCall, type StoredCall, toolOf } from '../calls/stored-call';
import { end, enqueue, needsBudget, withProgress } from '../calls/transitions';
import { InputFiles } from '../files/input-files';
import { needsOnceClaim, onceClaimOf } from '../repeats/once-claim';
import { Repeats } from '../repeats/repeats';
import { AttemptPreparer } from '../running/attempt-preparer';
import { AttemptStarter } from '../running/attempt-starter';
import { Secrets } from '../running/secrets';
import { MemoryBudget, MIB } from '../scheduling/memory-budget';
import { SchedulerWakeup } from '../scheduling/scheduler-wakeup';
import { Slots } from '../scheduling/slots';
import { queueOf } from '../scheduling/tool-queue';
import { KeyTaken } from '../storage/once-keys';
import { RetryChains } from '../storage/retry-chains';
import { TestCalls } from '../suites/test-calls';
import { type Admission, admit } from './admit';
import { connectorsOf, redactedSecrets, scopeOf, secretInputNames } from './final-arguments';
import { MonthlyBudget } from './monthly-budget';

/** A call whose placeholders insert less than this is admitted without waiting for memory. */
const LARGE_INSERT_BYTES = 128 * 1024;

/** Admits new calls: validates each, stores it once, and starts it at once if a slot is free. */
@Injectable()
export class CallAdmission {
  private readonly memory = new MemoryBudget({ replica: 32 * MIB, tenant: 16 * MIB, tool: 16 * MIB });

  constructor(
    private readonly secrets: Secrets,
    private readonly files: InputFiles,
    private readonly changes: CallChanges,
    private readonly repeats: Repeats,
    private readonly chains: RetryChains,
    private readonly testCalls: TestCalls,
    private readonly budget: MonthlyBudget,
    private readonly preparer: AttemptPreparer,
    private readonly starter: AttemptStarter,
    private readonly slots: Slots,
    private readonly wakeup: SchedulerWakeup,
    private readonly lifecycle: Lifecycle,
    private readonly config: Config,
    private readonly log: Log,
  ) {}

  /** For a call that `mayGrowLarge`, to megabytes, as its placeholders are filled. Only a few are admitted at once. */
  withMemoryFor<T>(requested: StoredCall, work: () => Promise<T>, maxWaitMs?: number): Promise<T> {
    return this.memory.run(queueOf(requested), LIMITS.insertsBytes, work, maxWaitMs);
  }

  /**
   * Stores nothing. Throws only in an outage: any other error would recur, so it fails the call.
   * @param compared The arguments that `once` compares.
   */
  async validate(requested: StoredCall, compared = requested.spec.arguments): Promise<Admission> {
    try {
      const names = secretInputNames(toolOf(requested));
      // It needs no secret, no request and no `once` key.
      if (isTestCall(requested)) return await admit(requested, redactedSecrets(names), this.files);
      const secrets = names.length > 0 ? (await this.secrets.reveal(requested.tenantId, names)).secrets : {};
      const admission = await admit(requested, secrets, this.files);
      if (admission.call.status === 'awaiting_approval') await this.preparer.checkSendable(admission.call);
      if (hasCallEnded(admission.call.status) || !needsOnceClaim(admission.call)) return admission;
      return {
        ...admission,
        call: await this.repeats.checkKeys(await this.withClaim(admission.call, compared)),
      };
    } catch (error) {
      if (isOutage(error)) throw error;
      return { call: end(requested, 'failed', failureOf(error, requested.id, this.log)), problems: [] };
    }
  }

  /** Resolves once the call has committed. `changed` is false if it was there already. */
  async accept(admitted: StoredCall): Promise<Changed> {
    const { test } = admitted.progress.context;
    if (test) return this.testCalls.accept(admitted, test);
    for (let call = admitted; ; call = await this.repeats.checkKeys(admitted)) {
      try {
        return await this.store(call);
      } catch (error) {
        if (!(error instanceof KeyTaken)) throw error;
      }
    }
  }

  /** A manual retry on the same version has its original's keys. Any retry may take those of the calls before it. */
  private async withClaim(call: StoredCall, compared: JsonObject): Promise<StoredCall> {
    const { tenantId, spec } = call;
    const claim =
      spec.once ??
      (await onceClaimOf(call, compared, (await this.secrets.reveal(tenantId, [])).webhook_secret));
    const retried = spec.retryOf ? await this.chains.backFrom(tenantId, spec.retryOf) : undefined;
    return { ...call, spec: { ...spec, once: { ...claim, retries: retried?.map(({ id }) => id) } } };
  }

  private async store(admitted: StoredCall): Promise<Changed> {
    if (admitted.spec.repeatOf && !hasCallEnded(admitted.status)) return this.repeats.create(admitted);
    if (admitted.status !== 'queued') return this.changes.create(admitted);
    if (needsBudget(admitted)) return this.acceptLimited(admitted);
    if (this.takeSlot(admitted)) return this.starter.start(admitted);
    const created = await this.changes.create(admitted);
    this.wakeup.wake();
    return created;
  }

  private async acceptLimited(admitted: StoredCall): Promise<Changed> {
    // Not due yet: a scheduler should claim it only if this replica dies before starting it.
    const created = await this.changes.create(enqueue(admitted, this.config.leaseMs));
    if (!needsBudget(created.call)) return created;
    try {
      return { ...created, call: await this.reserveAndStart(created.call) };
    } catch (error) {
      // It has committed and will run, so the caller must not be told otherwise.
      if (isOutage(error)) return created;
      throw error;
    }
  }

  private async reserveAndStart(stored: StoredCall): Promise<StoredCall> {
    if (this.takeSlot(stored)) return (await this.starter.start(stored)).call;
    // It may turn out to wait a day for its user, so it reserves nothing before it has its tokens.
    const defersBudget = connectorsOf(toolOf(stored)).length > 0;
    const { call, reserved } = defersBudget
      ? { call: stored, reserved: false }
      : await this.budget.reserve(stored);
    if (!needsBudget(call)) return call;
    const queued = await this.changes.apply(call, (current) =>
      needsBudget(current) ? enqueue(withProgress(current, { reserved })) : undefined,
    );
    this.wakeup.wake();
    return queued.call;
  }

  /** A replica that drains starts nothing: another will find the call queued. */
  private takeSlot(call: StoredCall): boolean {
    return !this.lifecycle.draining && this.slots.tryTake(queueOf(call));
  }
}

/** A rough trial of what admission fills: the defaults and, ahead of an approval, the target. */
export function mayGrowLarge({ spec }: StoredCall): boolean {
  const { inputs, approval, target } = spec.tool ?? {};
  if (!inputs && !approval) return false;
  try {
    const templates = stringifyJson({ inputs, target: approval ? target : undefined });
    fillText(templates, { ...scopeOf(spec), input: spec.arguments }, new InsertBudget(LARGE_INSERT_BYTES));
    return false;
  } catch {
    return true;
  }
}

import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Config } from '#config';
import { type Failure, hasCallEnded } from '#contracts';
import { stringifyJson } from '#json';
import { Lifecycle } from '#runtime';
import { retryIdOf } from '../admission/new-call';
import { CallChanges, type Changed } from '../calls/call-changes';
import { isErased, resolvedOutcomeOf, type StoredCall, type Tombstone, userOf } from '../calls/stored-call';
import { end } from '../calls/transitions';
import { ResultFiles } from '../files/result-files';
import { MemoryBudget, MIB } from '../scheduling/memory-budget';
import { queueOf } from '../scheduling/tool-queue';
import { CallReader } from '../storage/call-reader';
import { OnceKeys } from '../storage/once-keys';
import { asRepeatOf, followFirst } from './repeat';

const STILL_UNKNOWN: Failure = {
  code: 'repeated_call',
  message:
    'This same call was sent before and may have taken effect. It can be made again once a person has checked.',
};

function isInDoubt(call: StoredCall | Tombstone): boolean {
  return (
    !hasCallEnded(call.status) ||
    call.status === 'unknown' ||
    (!isErased(call) && call.progress.tookEffect === true)
  );
}

/** Recognises calls that repeat an earlier one, and keeps each in step with that first call. */
@Injectable()
export class Repeats implements OnModuleInit {
  /** Each repeat gets a copy of the first call's output. */
  private readonly memory = new MemoryBudget({ replica: 16 * MIB, tenant: 8 * MIB, tool: 8 * MIB });

  constructor(
    private readonly keys: OnceKeys,
    private readonly reader: CallReader,
    private readonly changes: CallChanges,
    private readonly files: ResultFiles,
    private readonly lifecycle: Lifecycle,
    private readonly config: Config,
  ) {}

  onModuleInit(): void {
    this.changes.on('keyHolderChanged', (first) => this.lifecycle.track(this.updateRepeatsOf(first)));
  }

  /** Gives the call as it is if its keys are free. Otherwise it becomes a repeat, or fails with `once_mismatch`. */
  async checkKeys(call: StoredCall): Promise<StoredCall> {
    const { once } = call.spec;
    const holders = once ? await this.keys.holdersOf(call.tenantId, once) : [];
    const [first] = holders;
    // A call that holds a key itself has been stored, and this is a copy of its request.
    if (!first || holders.some(({ id }) => id === call.id)) return call;
    const other = holders.find(({ request }) => request !== once?.request);
    if (!other) return asRepeatOf(call, first.id);
    // Nobody may know its arguments any more, and only a repeat can resolve it.
    if (await this.isErasedInDoubt(call.tenantId, other.id)) return asRepeatOf(call, other.id);
    const message = `The call ${other.id} has the same once key, and other arguments or variables. Nothing was sent.`;
    return end(call, 'failed', { code: 'once_mismatch', message });
  }

  /** For a model's repeat of a call that ended `unknown`. It goes on only if a person has found that that one failed. */
  async checkUnknown(call: StoredCall, unknownId: string): Promise<StoredCall> {
    let inDoubt: string | undefined;
    for (let id = unknownId; ; id = retryIdOf(id)) {
      const sent = await this.reader.findOrTombstone(call.tenantId, id);
      if (!sent) return inDoubt ? end(asRepeatOf(call, inDoubt), 'failed', STILL_UNKNOWN) : call;
      const resolved = resolvedOutcomeOf(sent);
      if ((resolved ?? sent.status) === 'succeeded') return asRepeatOf(call, id);
      // A person speaks for the calls before a retry too. The retry's own failure does not.
      if (resolved) inDoubt = undefined;
      else if (isInDoubt(sent)) inDoubt ??= id;
    }
  }

  /** Stores a new repeat. */
  async create(repeat: StoredCall): Promise<Changed> {
    const created = await this.withFirst(repeat, async (first) => {
      await this.shareFiles(first, repeat);
      return this.changes.create(followFirst(repeat, first, this.config.leaseMs) ?? repeat);
    });
    if (!created.changed || hasCallEnded(created.call.status)) return created;
    // The first call may have changed, and updated its repeats, just before this one was stored.
    return { call: (await this.follow(created.call)).call, changed: true };
  }

  /** The sweeper calls this on a timer too, so a lost update only delays a repeat. */
  follow(repeat: StoredCall): Promise<Changed> {
    return this.withFirst(repeat, (first) => this.update(repeat, first));
  }

  private async isErasedInDoubt(tenantId: string, id: string): Promise<boolean> {
    if ((await this.reader.existing(tenantId, [id])).size > 0) return false;
    const erased = await this.reader.findOrTombstone(tenantId, id);
    return erased?.status === 'unknown' && !resolvedOutcomeOf(erased);
  }

  private async updateRepeatsOf(first: StoredCall): Promise<void> {
    let bytes: number | undefined;
    for await (const repeats of this.reader.openRepeatsOf(first.tenantId, first.id)) {
      const size = (bytes ??= stringifyJson(first.progress).length);
      await Promise.all(
        repeats.map((repeat) => this.memory.run(queueOf(repeat), size, () => this.update(repeat, first))),
      );
    }
  }

  /** A repeat for another user gets no output, and so no files. */
  private async shareFiles(first: StoredCall | Tombstone, repeat: StoredCall): Promise<void> {
    if (!isErased(first) && userOf(first) === userOf(repeat)) await this.files.share(first, repeat);
  }

  private async update(repeat: StoredCall, first: StoredCall | Tombstone): Promise<Changed> {
    await this.shareFiles(first, repeat);
    return this.changes.apply(repeat, (current) => followFirst(current, first, this.config.leaseMs));
  }

  private async withFirst<T>(
    repeat: StoredCall,
    work: (first: StoredCall | Tombstone) => Promise<T>,
  ): Promise<T> {
    const { tenantId, spec } = repeat;
    const id = spec.repeatOf as string;
    const [{ bytes = 0 } = {}] = await this.reader.statusesOf(tenantId, [id]);
    return this.memory.run(queueOf(repeat), bytes, async () => {
      const first = await this.reader.findOrTombstone(tenantId, id);
      if (!first) throw new Error(`The call ${repeat.id} repeats ${id}, which was never stored`);
      return work(first);
    });
  }
}

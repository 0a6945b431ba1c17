import { Injectable } from '@nestjs/common';
import { KeyedQueue } from '#concurrency';
import { Config } from '#config';
import { isOutage, ToolbusError, type TurnUsage } from '#contracts';
import { Lifecycle } from '#runtime';
import { Log } from '#telemetry';
import { errorWith } from '../checking/findings';
import { inTurn } from '../checking/wording';
import { RunChanges } from '../runs/run-changes';
import { ConversationTrees } from './conversation-trees';
import { conversationIdsOf, isRunning, type RunningTrial, type Trial, type TrialKey } from './trial';
import { TrialRows } from './trial-rows';
import { type Step, TrialSteps } from './trial-steps';

const SWEEP_BATCH = 50;

/**
 * Takes a trial as far as it can go without waiting. It holds no lease: whatever it starts has a derived id, and
 * whatever it writes depends on the trial's revision, so any number of replicas can do this at once.
 */
@Injectable()
export class TrialRunner {
  private readonly queue = new KeyedQueue();

  constructor(
    private readonly trials: TrialRows,
    private readonly steps: TrialSteps,
    private readonly trees: ConversationTrees,
    private readonly runs: RunChanges,
    private readonly config: Config,
    private readonly log: Log,
    lifecycle: Lifecycle,
  ) {
    // Makes up for a lost `TrialChanged`, and finds the trials that are overdue.
    lifecycle.every('sweep trials', config.sweepMs, async () => {
      const due = await trials.claimDue(SWEEP_BATCH);
      const results = await Promise.allSettled(due.map((key) => this.advance(key)));
      const failure = results.find((result) => result.status === 'rejected');
      if (failure) throw failure.reason;
      return due.length === SWEEP_BATCH;
    });
  }

  advance(key: TrialKey): Promise<void> {
    return this.queue.run(key.id, async () => {
      let trial = await this.trials.find(key);
      if (!trial?.holdsSlot) return;
      while (isRunning(trial)) {
        const step = await this.nextStep(trial);
        if (step && 'end' in step) await this.runs.endTrial(trial, step.end, await this.usageIfIdle(trial));
        else if (step) await this.trials.saveProgress(trial, step.progress);
        // Also after a step that only waits: the trial may have been stopped just before that started something.
        const current = await this.trials.find(key);
        if (!current || current.isErased) return this.windDown({ ...trial, isErased: true });
        if (isRunning(current) && !step) return;
        trial = current;
      }
      await this.windDown(trial);
    });
  }

  private async nextStep(trial: RunningTrial): Promise<Step> {
    const { turn, verdicts } = trial.progress;
    const error = (reason: string): Step => ({ end: errorWith(inTurn(turn + 1, reason), verdicts) });
    const overdue = trial.isOverdue
      ? error(`It had not ended after ${this.config.testTurnTimeoutMs} ms (TOOLBUS_TEST_TURN_TIMEOUT_MS).`)
      : undefined;
    try {
      return (await this.steps.next(trial)) ?? overdue;
    } catch (cause) {
      if (isOutage(cause) && !overdue) throw cause;
      if (cause instanceof ToolbusError) return error(cause.message);
      this.log.error({ err: cause, suite_run_id: trial.runId }, 'A trial could not go on');
      return error('Toolbus could not go on with this case. Its log has the cause.');
    }
  }

  private async usageIfIdle(trial: Trial): Promise<TurnUsage | undefined> {
    const nodes = await this.trees.under(trial.tenantId, conversationIdsOf(trial));
    return nodes.some(({ isBusy }) => isBusy) ? undefined : this.trees.usageOf(nodes);
  }

  /** A trial that has ended keeps its slot until its conversations have stopped, and so have been counted. */
  private async windDown(trial: Trial): Promise<void> {
    const nodes = await this.trees.under(trial.tenantId, conversationIdsOf(trial));
    await (trial.isErased ? this.trees.delete(nodes) : this.trees.stop(nodes));
    const usage = trial.holdsSlot && (await this.usageIfIdle(trial));
    if (usage) await this.runs.releaseSlot(trial, usage);
  }
}

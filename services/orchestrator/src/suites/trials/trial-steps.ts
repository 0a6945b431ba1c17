import { Injectable } from '@nestjs/common';
import type { CaseTurn, Expectation, Simulation, Verdict } from '#contracts';
import type { ConversationState } from '../../machine/state';
import { isIdle } from '../../machine/waiting';
import { ConversationRows } from '../../storage/conversation-rows';
import { checkExpectation, type Difference } from '../checking/check-expectation';
import { checkWork, endedEarly, obstacleIn } from '../checking/check-work';
import { errorWith, failedWith, passedWith, type TrialEnd } from '../checking/findings';
import type { Observation } from '../checking/observation';
import { inTurn, shortened } from '../checking/wording';
import { Judge } from '../roles/judge';
import { SimulatedUser } from '../roles/simulated-user';
import { AgentTurns } from './agent-turns';
import { ConversationTrees, type TreeNode } from './conversation-trees';
import { Observer } from './observer';
import { agentConversationOf, type Progress, type RunningTrial, turnIdIn } from './trial';
import { TrialRows } from './trial-rows';

/** A trial's row holds its verdicts so far, and is written again after each turn. */
const REASON_CHARS = 4000;

/** A trial ends, goes on to its next turn, or else waits for one of its conversations. */
export type Step = { end: TrialEnd } | { progress: Progress } | undefined;

/** A trial whose conversation, with all that is nested in it, is idle. */
interface Scene {
  trial: RunningTrial;
  state: ConversationState;
  tree: TreeNode[];
  /** Since the present turn began. */
  observation: Observation;
  hasTurnRun: boolean;
}

/** Works out a trial's next step from its rows alone, and starts what that step waits for. */
@Injectable()
export class TrialSteps {
  constructor(
    private readonly trials: TrialRows,
    private readonly conversations: ConversationRows,
    private readonly trees: ConversationTrees,
    private readonly observer: Observer,
    private readonly agent: AgentTurns,
    private readonly user: SimulatedUser,
    private readonly judge: Judge,
  ) {}

  async next(trial: RunningTrial): Promise<Step> {
    const { progress, testCase } = trial;
    const key = agentConversationOf(trial);
    const state = (await this.conversations.find(key))?.state;
    if (!state) await this.agent.open(trial);
    if (progress.turn === 0) await this.trials.noteConversation(trial);
    if (state?.deletion) return { end: errorWith('Its conversation was deleted.', progress.verdicts) };
    if (!state || !isIdle(state)) return undefined;
    const tree = await this.trees.under(key.tenantId, [key.id]);
    if (tree.some(({ isBusy }) => isBusy)) return undefined;

    const observation = await this.observer.observe(trial, state, progress.eventsAfter, tree);
    const obstacle = obstacleIn(observation);
    if (obstacle) return { end: errorWith(inTurn(progress.turn + 1, obstacle), progress.verdicts) };
    const turnId = turnIdIn(key, progress.turn);
    const hasTurnRun = observation.turns.some(({ id }) => id === turnId);
    const scene = { trial, state, tree, observation, hasTurnRun };
    return testCase.simulate
      ? this.simulate(scene, testCase.simulate)
      : this.followScript(scene, testCase.turns ?? []);
  }

  private async followScript(scene: Scene, turns: CaseTurn[]): Promise<Step> {
    const { trial, state, observation } = scene;
    const { turn: index, verdicts } = trial.progress;
    const turn = turns[index];
    if (!turn) return { end: passedWith(verdicts) };
    if (scene.hasTurnRun) {
      const end = await this.check(scene, turn.expect ?? {}, index + 1);
      return end?.status === 'passed' ? { progress: nextTurn(scene, end.verdicts) } : end && { end };
    }
    if (state.ended) {
      const differences = [...checkWork(observation), endedEarly(state.ended.reason, turns.length - index)];
      return { end: failedWith(differences, index + 1, verdicts) };
    }
    await this.agent.send(trial, state, turn);
    return undefined;
  }

  private async simulate(scene: Scene, simulation: Simulation): Promise<Step> {
    const { trial, state, observation, hasTurnRun } = scene;
    const { turn } = trial.progress;
    const faults = checkWork(observation);
    if (faults.length > 0) return { end: failedWith(faults, turn + 1, []) };
    if (state.ended || turn >= simulation.max_turns) return this.checkWhole(scene);

    const message = await this.user.messageFor(trial, simulation, state);
    if (!message) return undefined;
    if ('obstacle' in message) return { end: errorWith(inTurn(turn + 1, message.obstacle)) };
    if (message.text === undefined || (hasTurnRun && message.isLast)) return this.checkWhole(scene);
    if (hasTurnRun) return { progress: nextTurn(scene, []) };
    await this.agent.send(trial, state, { input: message.text });
    return undefined;
  }

  private async checkWhole(scene: Scene): Promise<Step> {
    const { trial, state, tree } = scene;
    const observation = await this.observer.observe(trial, state, 0, tree);
    const end = await this.check({ ...scene, observation }, trial.testCase.expect ?? {}, undefined);
    return end && { end };
  }

  /** `turn` counts from 1, and is absent for a whole conversation. Gives nothing while the judge is being asked. */
  private async check(
    { trial, state, observation }: Scene,
    expectation: Expectation,
    turn: number | undefined,
  ): Promise<TrialEnd | undefined> {
    const differences = [...checkWork(observation), ...checkExpectation(expectation, observation)];
    const verdicts = [...trial.progress.verdicts];
    const { judge } = expectation;
    if (judge) {
      const part = turn ? { turn: turn - 1, start: trial.progress.messagesAfter } : { turn: 0, start: 0 };
      const opinion = await this.judge.opinionOn(trial, judge, { state, ...part });
      if (!opinion) return undefined;
      if ('obstacle' in opinion) {
        if (differences.length === 0) return errorWith(inTurn(turn, opinion.obstacle), verdicts);
      } else {
        const verdict = {
          turn,
          model: judge.model,
          passed: opinion.passed,
          reason: shortened(opinion.reason, REASON_CHARS),
        };
        verdicts.push(verdict);
        if (!verdict.passed) differences.push(differenceOf(verdict, judge.criteria));
      }
    }
    return differences.length > 0 ? failedWith(differences, turn, verdicts) : passedWith(verdicts);
  }
}

function nextTurn({ trial, state }: Scene, verdicts: Verdict[]): Progress {
  const { lastEventId: eventsAfter, messageCount: messagesAfter } = state;
  return { turn: trial.progress.turn + 1, eventsAfter, messagesAfter, verdicts };
}

function differenceOf({ model, reason }: Verdict, criteria: string): Difference {
  return {
    check: 'judge',
    reason: `The judge, model ${model}, found the criteria not met. In the model's opinion: ${reason}`,
    expected: criteria,
    actual: reason,
  };
}

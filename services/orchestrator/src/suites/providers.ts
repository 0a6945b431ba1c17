import { Judge } from './roles/judge';
import { ModelQuestions } from './roles/model-questions';
import { SimulatedUser } from './roles/simulated-user';
import { RunChanges } from './runs/run-changes';
import { RunPlanner } from './runs/run-planner';
import { RunReader } from './runs/run-reader';
import { AgentTurns } from './trials/agent-turns';
import { CallAnswers } from './trials/call-answers';
import { ConversationTrees } from './trials/conversation-trees';
import { Observer } from './trials/observer';
import { TrialRows } from './trials/trial-rows';
import { TrialRunner } from './trials/trial-runner';
import { TrialSteps } from './trials/trial-steps';

const runs = [RunChanges, RunPlanner, RunReader];
const trials = [AgentTurns, CallAnswers, ConversationTrees, Observer, TrialRows, TrialRunner, TrialSteps];
const roles = [Judge, ModelQuestions, SimulatedUser];

export const suiteRunProviders = [...runs, ...trials, ...roles];

import { type EffectiveTool, TOOL_DEFAULTS } from '#contracts';
import { type JsonObject, ownValue } from '#json';
import { fillStrictJson } from '#placeholders';
import { checkArgumentCount, checkValueAsync, describeProblems, isUndecided, type Problem } from '#schema';
import { isTestCall, type StoredCall, toolOf } from '../calls/stored-call';
import { awaitApproval, end, enqueueOrMock } from '../calls/transitions';
import type { InputFiles } from '../files/input-files';
import {
  CallInsertBudget,
  finalArguments,
  hiddenNames,
  scopeOf,
  secretBearingNames,
  tokenInputNames,
  withSecretInputs,
  redactedTokens,
} from './final-arguments';
import { outside, withRefusedParameters } from './refused-parameters';

export interface Admission {
  /** In the state in which it is first stored. */
  call: StoredCall;
  /** What is wrong with its arguments. */
  problems: Problem[];
}

/** Fills in a new call's defaults, validates it and gives it its first status. `secrets` are those of its hidden inputs. */
export async function admit(
  requested: StoredCall,
  secrets: JsonObject,
  files: InputFiles,
): Promise<Admission> {
  const tool = toolOf(requested);
  const scope = scopeOf(requested.spec);
  const budget = new CallInsertBudget();
  checkArgumentCount(requested.spec.arguments);
  const stored = await finalArguments(tool, requested.spec.arguments, scope, budget);
  const insertedBytes = budget.spentBytes || undefined;
  const defaultedNames = requested.spec.defaultedNames ?? defaultedIn(tool, requested.spec.arguments, stored);
  const call = {
    ...requested,
    spec: Object.assign({}, requested.spec, { arguments: stored, defaultedNames, insertedBytes }),
  };
  const input = withSecretInputs(
    tool,
    stored,
    { secrets, ...scope, ...(tool.inputs && redactedTokens(tool)) },
    budget,
  );
  // A token is not known yet, nor is a secret in a test, and what stands in for one need not fit its parameter.
  const unknown = isTestCall(call) ? secretBearingNames(tool) : tokenInputNames(tool);
  const mismatches = outside(unknown, await checkValueAsync(tool.parameters, input));
  const problems = mismatches.length > 0 ? mismatches : (await files.find(call)).problems;
  if (problems.length > 0) {
    const message = messageForModel(tool, problems);
    const refused = withRefusedParameters(call, problems);
    return { call: end(refused, 'failed', { code: 'invalid_arguments', message }), problems };
  }
  if (tool.mode === 'dry_run') return { call: end(call, 'dry_run'), problems };
  const timeoutMs = await approvalTimeoutMs(tool, input);
  // Its case comes before the tool's mock, and its target is never filled.
  if (isTestCall(call))
    return { call: timeoutMs === undefined ? call : awaitApproval(call, timeoutMs), problems };
  if (timeoutMs === undefined) return { call: enqueueOrMock(call), problems };
  // Nobody should be asked to approve a call that lacks a variable and so cannot be sent.
  if (tool.mode !== 'mock') fillStrictJson(tool.target ?? null, scope, budget);
  return { call: awaitApproval(call, timeoutMs), problems };
}

function defaultedIn({ inputs }: EffectiveTool, given: JsonObject, stored: JsonObject): string[] | undefined {
  if (!inputs) return undefined;
  // A `null` that the schema does not allow counts as not given.
  const isFilled = (name: string): boolean =>
    (ownValue(given, name) ?? null) === null && (ownValue(stored, name) ?? null) !== null;
  const names = Object.keys(inputs).filter((name) => inputs[name]?.visible !== false && isFilled(name));
  return names.length > 0 ? names : undefined;
}

async function approvalTimeoutMs(
  { approval }: EffectiveTool,
  input: JsonObject,
): Promise<number | undefined> {
  if (!approval) return undefined;
  const { when, timeout_ms = TOOL_DEFAULTS.approval_timeout_ms } = approval === true ? {} : approval;
  const mismatches = when ? await checkValueAsync(when, input) : [];
  // Arguments that are too costly to check must not get past the condition that way.
  return mismatches.length === 0 || isUndecided(mismatches) ? timeout_ms : undefined;
}

function messageForModel(tool: EffectiveTool, problems: Problem[]): string {
  const fixable = outside(hiddenNames(tool), problems);
  return fixable.length > 0
    ? `The arguments are invalid: ${describeProblems(fixable)} Correct them and call the tool again.`
    : 'A hidden input of this tool is missing or invalid. Other arguments will not help.';
}

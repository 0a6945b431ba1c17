import { type EffectiveTool, TOOL_DEFAULTS } from '#contracts';
import { type JsonObject, stringifyJson } from '#json';
import { fillStrictJson } from '#placeholders';
import { checkArgumentCount, checkValueAsync, describeProblems, isUndecided, type Problem } from '#schema';
import { type StoredCall, toolOf } from '../calls/stored-call';
import { awaitApproval, end, enqueueOrMock } from '../calls/transitions';
import type { InputFiles } from '../files/input-files';
import {
  CallInsertBudget,
  finalArguments,
  hiddenNames,
  scopeOf,
  tokenInputNames,
  withSecretInputs,
  redactedTokens,
} from './final-arguments';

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
  const call = {
    ...requested,
    spec: Object.assign({}, requested.spec, { arguments: stored, insertedBytes }),
  };
  const input = withSecretInputs(
    tool,
    stored,
    { secrets, ...scope, ...(tool.inputs && redactedTokens(tool)) },
    budget,
  );
  // A token is not known yet, and what stands in for it need not fit its parameter.
  const mismatches = outside(tokenInputNames(tool), await checkValueAsync(tool.parameters, input));
  const problems = mismatches.length > 0 ? mismatches : (await files.find(call)).problems;
  if (problems.length > 0) {
    const message = messageForModel(tool, problems);
    return { call: end(call, 'failed', { code: 'invalid_arguments', message }), problems };
  }
  if (tool.mode === 'dry_run') return { call: end(call, 'dry_run'), problems };
  const timeoutMs = await approvalTimeoutMs(tool, input);
  if (timeoutMs === undefined) return { call: enqueueOrMock(call), problems };
  // Nobody should be asked to approve a call that lacks a variable and so cannot be sent.
  if (tool.mode !== 'mock') fillStrictJson(tool.target ?? null, scope, budget);
  return { call: awaitApproval(call, timeoutMs), problems };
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

/** The problems that are in none of the named arguments. */
function outside(names: string[], problems: Problem[]): Problem[] {
  const starts = names.flatMap((name) => [`${name}.`, `${name}[`, `[${stringifyJson(name)}]`]);
  return problems.filter(({ field }) => !starts.some((start) => `${field}.`.startsWith(start)));
}

function messageForModel(tool: EffectiveTool, problems: Problem[]): string {
  const fixable = outside(hiddenNames(tool), problems);
  return fixable.length > 0
    ? `The arguments are invalid: ${describeProblems(fixable)} Correct them and call the tool again.`
    : 'A hidden input of this tool is missing or invalid. Other arguments will not help.';
}

import { derivedId, hasCode, type Setup } from '#contracts';
import { systemScope } from '#placeholders';
import { combine, derive, fillRestrictedText, type Restricted } from '#visibility';
import { definedFiles } from '../messages/file-ids';
import type { Change } from './change';
import { completed, failed, finishTurn } from './finish-turn';
import { callScopeOf, orderCall } from './order-call';
import { say } from './output';
import type { Ref } from './payloads';
import type { ActiveTurn, Opening } from './state';
import { effectiveVariables, redactorOf, systemContext } from './variables';

export function openingOf({ agent, on_start }: Setup, mustSpeak: boolean): Opening | undefined {
  if (!agent || (on_start.length === 0 && !agent.greeting)) return undefined;
  const { greeting, variables, time_zone } = agent;
  return { tools: on_start, greeting, agentVariables: variables, timeZone: time_zone, mustSpeak };
}

/** `on_start` tools run one after another, so that each can use the variables of those before it. */
export async function continueOpening(change: Change, turn: ActiveTurn, ref: Ref<Opening>): Promise<void> {
  const { state, payloads } = change;
  const opening = await payloads.read(ref);
  const tool = opening.tools[turn.calls.length];
  if (tool) {
    const id = derivedId(turn.id, 'on_start', turn.calls.length);
    const scope = await callScopeOf(change, opening);
    const call = await orderCall(change, turn, {
      id,
      tool_name: tool.name,
      tool,
      arguments: {},
      scope,
      defined_files: definedFiles(opening.agentVariables),
    });
    if (tool.background) call.detached = { blocksCalls: false, startsTurn: false };
    else turn.step = [{ callId: id, toolName: tool.name }];
    return;
  }
  payloads.release(ref);
  turn.opening = undefined;
  if (opening.greeting) {
    try {
      const greeting = await greetingOf(change, opening, opening.greeting);
      state.greeting = payloads.store('text', greeting.full);
      say(change, turn, greeting, true);
    } catch (error) {
      if (!hasCode(error, 'too_large')) throw error;
      return finishTurn(change, turn, failed(error));
    }
  }
  if (turn.output.length > 0) await finishTurn(change, turn, completed('direct'));
  else if (!opening.mustSpeak) await finishTurn(change, turn, completed('silent'));
}

/** Throws `too_large` where its placeholders insert too much. */
export async function greetingOf(
  { state, payloads, now }: Change,
  opening: Opening,
  template: string,
): Promise<Restricted<string>> {
  const variables = await payloads.read(state.variables);
  const scope = combine([
    ['vars', effectiveVariables(variables, opening.agentVariables)],
    ['system', { full: systemScope(systemContext(state, opening.timeZone), now) }],
  ]);
  return derive(fillRestrictedText(template, scope), redactorOf(variables, opening.agentVariables).text);
}

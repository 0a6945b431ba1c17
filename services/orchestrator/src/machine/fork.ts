import type { Call, Synthesis } from '#contracts';
import { requireChat } from './accept';
import { addLateResult } from './call-update';
import type { Change } from './change';
import { appendResult } from './close-step';
import { keepFoundTools, withoutDefinitions } from './found-tools';
import { NOTES } from './model-notes';
import { firstAgentOf } from './opened-with';
import { trackUnknown } from './repeats';
import type { Checkpoint, Conversation, InheritedCall } from './state';
import { type ResultContent, takeContent } from './step-result';
import { forkPointOf } from './turn-view';
import { captureVariables } from './variables';

/** Each call's order lists them, so the furthest give way. */
const MAX_OLDER_ANCESTORS = 63;

/** Copies a conversation as it was at the checkpoint, or else as it is now. */
export async function forkConversation(
  change: Change,
  parent: Conversation,
  historyBytes: number,
  earlier?: Checkpoint,
): Promise<void> {
  requireChat(parent.state);
  const { id, model, tools, phone, forkedFrom, olderAncestors = [], turn, calls } = parent.state;
  const openStep = !earlier && !turn?.opening && turn?.step;
  const checkpoint = earlier ?? forkPointOf(parent.state);
  const messageCount = openStep ? parent.state.messageCount : checkpoint.messageCount;
  Object.assign(change.state, checkpoint, {
    context: { ...change.state.context, user: parent.state.context.user },
    firstAgent: firstAgentOf(parent.state) ?? undefined,
    forkedFrom: id,
    olderAncestors: forkedFrom && [forkedFrom, ...olderAncestors].slice(0, MAX_OLDER_ANCESTORS),
    model,
    phone,
    messageCount,
    historyBytes,
    variables: change.payloads.store('variables', await parent.payloads.read(checkpoint.variables)),
    tools: tools && change.payloads.store('conversation_tools', await parent.payloads.read(tools)),
    foundTools: undefined,
  });
  await keepFoundTools(change, await withoutDefinitions(parent.payloads, checkpoint.foundTools));
  change.copiedHistory = { conversationId: id, messageCount, bytes: historyBytes };
  if (!openStep) return;

  // A model that saw the request, and no sign of the call, would make it again.
  for (const stepCall of openStep) {
    const wait = calls.find((call) => call.id === stepCall.callId)?.wait;
    const provisional = wait ? NOTES.stillWaiting(wait) : NOTES.runningAtFork;
    const content = stepCall.result
      ? await takeContent(parent.payloads, stepCall.result)
      : { text: provisional };
    appendResult(change, turn, stepCall, content);
  }
}

/** Gives a fork's model the result of a call that the original conversation made. */
export async function applyInheritedResult(
  change: Change,
  inherited: InheritedCall,
  call: Call,
  synthesis: Synthesis,
): Promise<void> {
  if (!inherited.isCaptured) await captureVariables(change, synthesis);
  report(change, inherited, call, {
    text: NOTES.result(call.tool, synthesis.model_content),
    files: synthesis.files,
  });
}

/** For such a call that has been erased with the original. */
export function applyInheritedErasure(change: Change, inherited: InheritedCall): void {
  report(change, inherited, { id: inherited.id, status: 'unknown' }, { text: NOTES.erasedBeforeResult });
}

function report(
  change: Change,
  { id, effectSignature }: InheritedCall,
  call: Pick<Call, 'id' | 'status' | 'repeat_of'>,
  content: ResultContent,
): void {
  const { state } = change;
  const others = state.inheritedCalls?.filter((other) => other.id !== id) ?? [];
  state.inheritedCalls = others.length > 0 ? others : undefined;
  trackUnknown(state, effectSignature, call);
  addLateResult(change, id, content, { effectSignature });
}

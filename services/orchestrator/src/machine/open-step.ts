import {
  DEFAULT_MAX_REPEATS,
  type Edge,
  type EffectiveTool,
  type Failure,
  LIMITS,
  type Model,
  SEARCH_TOOL_NAME,
  type Setup,
  type VariableScope,
} from '#contracts';
import { entriesOf, type JsonObject, objectOf } from '#json';
import { checkValueAsync, declaredParameterNames, describeProblems, dropOptionalNullsAsync } from '#schema';
import { clientCallId } from '../completions/client-call-ids';
import { definedFiles } from '../messages/file-ids';
import { type Offer, type Offers, offersOf } from '../prompts/offers';
import type { FoundTool } from '../search/found-tools';
import { callRepairer, type RepairCall } from './call-repairs';
import type { Change } from './change';
import { foundToolsOf } from './found-tools';
import { pinSetup } from './generations';
import { NOTES } from './model-notes';
import { areCallsBlocked, callScopeOf, orderCall } from './order-call';
import { countCall, effectSignatureOf, isStillPending, signatureOf } from './repeats';
import type { RequestedCall } from './requested-calls';
import { applySearches, type SearchResults } from './search-calls';
import type { ActiveTurn, ConversationState, OpenCall, StepCall, StepResult, Wait } from './state';
import { endingReasonOf, noteToModel } from './step-result';
import { inheritVariables, markVariables, setEdgeVariables } from './variables';

/** The agents that the model asked to hand off to, each with its definitions where it exists. */
export type HandoffTargets = ReadonlyMap<string, Setup>;

/** What a reply was made on, and what its generation has looked up for its calls. */
export interface ReplyContext {
  setup: Setup;
  /** The one that answered, without its secrets. */
  model: Model;
  handoffTargets: HandoffTargets;
  searchResults?: SearchResults;
}

type ToolOffer = Extract<Offer, { kind: 'tool' }>;

/** What the calls of one reply share. */
interface StepContext {
  offers: Offers;
  scope: VariableScope;
  maxRepeats: number;
  /** Those that the agent's own variables name. */
  files?: string[];
}

async function currentOffers(
  change: Change,
  turn: ActiveTurn,
  setup: Setup,
): Promise<{ offers: Offers; found: FoundTool[] }> {
  const clientTools = turn.clientTools && (await change.payloads.read(turn.clientTools));
  const found = await foundToolsOf(change, turn, setup);
  return { offers: offersOf(setup, change.state.state, clientTools, found), found };
}

/** For the reply of a model that has `repair`. */
export async function repairerFor(change: Change, turn: ActiveTurn, setup: Setup): Promise<RepairCall> {
  return callRepairer((await currentOffers(change, turn, setup)).offers, setup);
}

/** Starts the calls of one reply. Searches, transitions and hand-offs take effect at once. */
export async function openStep(
  change: Change,
  turn: ActiveTurn,
  requested: RequestedCall[],
  { setup, model, handoffTargets, searchResults }: ReplyContext,
): Promise<void> {
  const { payloads } = change;
  const { offers, found } = await currentOffers(change, turn, setup);
  const scope = await callScopeOf(change, {
    agentVariables: setup.agent?.variables,
    timeZone: setup.agent?.time_zone,
  });
  const context = {
    offers,
    scope,
    maxRepeats: setup.agent?.max_repeats ?? DEFAULT_MAX_REPEATS,
    files: definedFiles(setup.agent?.variables),
  };
  const entries = requested.map((call) => ({
    call,
    offer: offers.get(call.name),
    stepCall: { callId: call.id } as StepCall,
  }));
  turn.step = entries.map(({ stepCall }) => stepCall);

  // Calls go first, so that all of them belong to the agent and state that offered them.
  const clientCalls: ClientCall[] = [];
  for (const { call, offer, stepCall } of entries) {
    if (!offer || offer.kind === 'tool')
      stepCall.result = await startCall(change, turn, call, offer, context);
    else if (offer.kind === 'client')
      stepCall.result = await leaveToClient(change, turn, call, offer.parameters, clientCalls);
  }
  if (clientCalls.length > 0) turn.clientCalls = payloads.store('client_calls', clientCalls);
  await applySearches(change, turn, entries, { offers, found, setup, model, searchResults });

  let hasMoved = false;
  for (const { call, offer, stepCall } of entries) {
    if (offer?.kind !== 'transition' && offer?.kind !== 'handoff') continue;
    if (hasMoved) stepCall.result = noteToModel(change, NOTES.oneMovePerStep, true);
    else if (call.fault) stepCall.result = noteToModel(change, call.fault.message, true);
    else if (offer.kind === 'transition')
      stepCall.result = await takeEdge(change, turn, offer.edge, call.arguments);
    else stepCall.result = await handOff(change, turn, setup, handoffTargets.get(offer.agent));
    hasMoved ||= !stepCall.result.isError;
  }
}

/** Gives a result only where the step need not wait for one. */
async function startCall(
  change: Change,
  turn: ActiveTurn,
  call: RequestedCall,
  offer: ToolOffer | undefined,
  { offers, scope, maxRepeats, files }: StepContext,
): Promise<StepResult | undefined> {
  const { state } = change;
  const refusal = offer ? (call.fault ?? refusalIn(state)) : unknownTool(call.name, offers);
  const isCompletion = turn.type === 'completion';
  if (
    isCompletion &&
    isUnderWay(state, call, ({ detached, turnId }) => Boolean(detached) && turnId === turn.id)
  ) {
    const wait = waitOfSame(state, call);
    return noteToModel(change, wait ? NOTES.runsLater(wait) : NOTES.joinedWithoutResult);
  }
  // A completion's client hears nothing after its turn, so the turn waits for every call.
  const inBackground = !refusal && !isCompletion && offer && (await runsInBackground(offer, call.arguments));
  if (inBackground && isUnderWay(state, call, () => true)) return noteOnJoining(change, call);

  const effectSignature =
    offer && !refusal ? effectSignatureOf(offer.tool, call.arguments, scope.variables) : undefined;
  if (offer && effectSignature && !joinsByOnce(offer.tool) && isStillPending(state, effectSignature)) {
    turn.mustAnswer = true;
    return noteOnJoining(change, call);
  }

  const wanted = {
    id: call.id,
    model: turn.model,
    tool_name: call.name,
    tool: offer?.tool,
    arguments: call.arguments,
    repairs: call.repairs,
    refusal,
    scope,
    defined_files: files,
    ...(effectSignature && (await countCall(change, turn, effectSignature, maxRepeats))),
  };
  const open = await orderCall(change, turn, wanted);
  if (wanted.refusal) return undefined;
  open.effectSignature = effectSignature;
  if (!inBackground) return undefined;
  open.detached = { blocksCalls: false, startsTurn: true };
  return noteToModel(change, NOTES.background);
}

/** The executor then has a repeat wait for the first call, which gives the model its result. */
function joinsByOnce({ once, added_once }: EffectiveTool): boolean {
  return [once, added_once].some((each) => each === true || (each && each.per !== 'turn'));
}

/** Arguments that will be refused are waited for, so that the model can correct them in this turn. */
async function runsInBackground({ tool, parameters }: ToolOffer, args: JsonObject): Promise<boolean> {
  if (!tool.background || tool.mode === 'dry_run' || endingReasonOf(tool)) return false;
  return (await checkValueAsync(parameters, await dropOptionalNullsAsync(parameters, args))).length === 0;
}

/** The same call is open and `counts`, or has a result that the model has not read. */
function isUnderWay(
  { calls, inbox }: ConversationState,
  call: RequestedCall,
  counts: (open: OpenCall) => boolean,
): boolean {
  const signature = signatureOf(call.name, call.arguments);
  return (
    calls.some((open) => open.signature === signature && !open.withdrawn && counts(open)) ||
    inbox.some(({ lateResult }) => lateResult?.signature === signature)
  );
}

function waitOfSame({ calls }: ConversationState, call: RequestedCall): Wait | undefined {
  const signature = signatureOf(call.name, call.arguments);
  return calls.find((open) => open.signature === signature && open.wait && !open.withdrawn)?.wait;
}

/** Where it is the user who holds the same call up, the model must be able to tell them so. */
function noteOnJoining(change: Change, call: RequestedCall): StepResult {
  const wait = waitOfSame(change.state, call);
  return noteToModel(change, wait?.connectors ? NOTES.stillWaiting(wait) : NOTES.joined);
}

function refusalIn(state: ConversationState): Failure | undefined {
  if (areCallsBlocked(state)) {
    const message = 'An earlier call is still running. No call can start until its result has come.';
    return { code: 'call_in_flight', message };
  }
  if (state.calls.length < LIMITS.openCalls) return undefined;
  return { code: 'too_many_calls', message: `This conversation already has ${LIMITS.openCalls} open calls.` };
}

function unknownTool(name: string, offers: Offers): Failure {
  const choices =
    offers.size > 0 ? `Use one of: ${[...offers.keys()].join(', ')}.` : 'No tool is offered now.';
  // The same words whether or not a search would find it.
  const hint =
    offers.get(SEARCH_TOOL_NAME)?.kind === 'search'
      ? ` Any other tool must first be found with ${SEARCH_TOOL_NAME}.`
      : '';
  return { code: 'unknown_tool', message: `There is no tool "${name}" here. ${choices}${hint}` };
}

interface ClientCall {
  id: string;
  name: string;
  arguments: JsonObject;
}

/** Adds the call to `clientCalls`. Its result here only keeps the history paired: the next request brings the true one. */
async function leaveToClient(
  change: Change,
  turn: ActiveTurn,
  call: RequestedCall,
  parameters: JsonObject,
  clientCalls: ClientCall[],
): Promise<StepResult> {
  if (call.fault) return noteToModel(change, call.fault.message, true);
  const args = await dropOptionalNullsAsync(parameters, call.arguments);
  const problems = await checkValueAsync(parameters, args);
  if (problems.length > 0)
    return noteToModel(change, `Invalid arguments: ${describeProblems(problems)}`, true);
  if (turn.oneCallAtATime && clientCalls.length > 0) return noteToModel(change, NOTES.oneClientCall, true);

  const id = clientCallId(turn.id, clientCalls.length);
  clientCalls.push({ id, name: call.name, arguments: args });
  return { ...noteToModel(change, NOTES.leftToClient), clientCallId: id, action: { type: 'client' } };
}

export function enterState(change: Change, turn: ActiveTurn, name: string | null): void {
  change.emit('state.changed', turn.id, { from: change.state.state, state: name });
  change.state.state = name;
}

async function takeEdge(change: Change, turn: ActiveTurn, edge: Edge, args: JsonObject): Promise<StepResult> {
  if (edge.parameters) {
    const values = await dropOptionalNullsAsync(edge.parameters, args);
    const problems = await checkValueAsync(edge.parameters, values);
    if (problems.length > 0)
      return noteToModel(change, `Invalid arguments: ${describeProblems(problems)}`, true);
    const declared = new Set(declaredParameterNames(edge.parameters));
    const variables = objectOf(entriesOf(values).filter(([name]) => declared.has(name)));
    if (!(await setEdgeVariables(change, variables)))
      return noteToModel(change, 'The arguments are too large.', true);
  }
  enterState(change, turn, edge.to);
  return noteToModel(change, NOTES.moved(edge.to));
}

async function handOff(
  change: Change,
  turn: ActiveTurn,
  from: Setup,
  to: Setup | undefined,
): Promise<StepResult> {
  if (!to?.agent)
    return noteToModel(change, 'That agent does not exist, so the conversation stays with you.', true);
  if (to.workflow && turn.outputSchema) return noteToModel(change, NOTES.cannotGiveData, true);
  if (!(await inheritVariables(change, from.agent?.variables)))
    return noteToModel(
      change,
      'The variables are too large to hand on, so the conversation stays with you.',
      true,
    );
  const { state } = change;
  change.emit('agent.changed', turn.id, { from: state.agent, agent: to.agent.name });
  state.firstAgent ??= state.agent ?? undefined;
  state.agent = to.agent.name;
  state.pin = undefined;
  turn.setup = pinSetup(change, to);
  await markVariables(change, to.marks);
  const startingState = to.agent.starting_state ?? null;
  if (startingState !== state.state) enterState(change, turn, startingState);
  return noteToModel(change, NOTES.handedOff(to.agent.name));
}

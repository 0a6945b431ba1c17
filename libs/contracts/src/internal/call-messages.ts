import { type Static, Type } from '@sinclair/typebox';
import { Call, Failure, CallStatus, Repair } from '../api/calls';
import { FileSummary } from '../api/files';
import { Inputs, Outputs, Result } from '../api/tools';
import { WorkContext } from '../caller';
import { defineBroadcast, defineEvent, defineRequest } from '../messaging';
import { AnyJson, AnyObject, Choice, Id, Nothing, Nullable, Timestamp } from '../shapes';
import { upgradeCallOrder, upgradeCallRecord } from './format-1-events';
import { EffectiveTool, VariableMarks } from './registry-messages';

/** What `{system.*}` is made from. */
export const SystemContext = Type.Object({
  conversation_id: Type.Optional(Id),
  user: Type.Optional(Type.String()),
  time_zone: Type.Optional(Type.String()),
  from: Type.Optional(Type.String()),
  to: Type.Optional(Type.String()),
  /** Set in a test whose case fixes the time. */
  now: Type.Optional(Timestamp),
  /** The workflows and agents that the call runs inside, outermost first. */
  nested_in: Type.Optional(Type.Array(Type.String())),
});
export type SystemContext = Static<typeof SystemContext>;

/** The variables that were captured from a hidden output. */
const HiddenVariables = Type.Optional(Type.Array(Type.String()));

/** For those of them that are hidden only in part: the paths of those parts, such as `vars.card.number`. */
const HiddenParts = Type.Optional(Type.Array(Type.String()));

/** What decides who may see each variable. */
export const VariableRestrictions = Type.Object({
  hidden_variables: HiddenVariables,
  hidden_parts: HiddenParts,
  ...VariableMarks.properties,
  /** The variables that a model chose or has read. Filling a hidden input does not hide them again. */
  shown_variables: Type.Optional(Type.Array(Type.String())),
});
export type VariableRestrictions = Static<typeof VariableRestrictions>;

/** The saved tools and the agents that a call belongs to. A key that lists one of them may act on the call. */
export const CallVia = Type.Object({ tools: Type.Array(Type.String()), agents: Type.Array(Type.String()) });
export type CallVia = Static<typeof CallVia>;

/** What `once.per` refers to, where that is more than the call's own conversation and turn. */
export const CallOrigin = Type.Object({
  conversation_id: Id,
  turn_id: Id,
  /** The conversations that this one is a fork of, directly or not. */
  forked_from: Type.Optional(Type.Array(Id)),
  /** The files that are named in the definitions of the calls that this work runs inside. */
  defined_files: Type.Optional(Type.Array(Id)),
  /** Of the call that this work runs inside. */
  via: Type.Optional(CallVia),
});
export type CallOrigin = Static<typeof CallOrigin>;

const HiddenValue = Type.Object({
  value: AnyJson,
  /** The parameter or variable that holds it. */
  name: Type.Optional(Type.String()),
});
export type HiddenValue = Static<typeof HiddenValue>;

/**
 * What a call's placeholders can read, with the marks of what is hidden from models. It is passed on whole, so
 * that a value stays hidden wherever it is copied to.
 */
export const VariableScope = Type.Object({
  variables: AnyObject,
  ...VariableRestrictions.properties,
  /** Hidden values that a workflow has put into the arguments. */
  hidden_values: Type.Optional(Type.Array(HiddenValue)),
  system: SystemContext,
});
export type VariableScope = Static<typeof VariableScope>;

/** A call that a conversation wants made. Repeating it changes nothing and has the current state announced. */
export const CallOrder = Type.Object({
  context: WorkContext,
  id: Id,
  conversation_id: Id,
  turn_id: Id,
  agent: Type.Optional(Type.String()),
  /** The one that the conversation was opened with, after a hand-off. */
  first_agent: Type.Optional(Type.String()),
  /** The model that asked for it. */
  model: Type.Optional(Type.String()),
  /** As the model wrote it, so it may be any text. */
  tool_name: Type.String(),
  /** Absent only with a `refusal`. */
  tool: Type.Optional(EffectiveTool),
  arguments: AnyObject,
  repairs: Type.Optional(Type.Array(Repair)),
  /** The call is recorded as failed for this reason, and not run. */
  refusal: Type.Optional(Failure),
  /** The outgoing Idempotency-Key. Default: the call's id. */
  idempotency_key: Type.Optional(Id),
  scope: VariableScope,
  origin: Type.Optional(CallOrigin),
  /** The arguments without the times that a workflow has put into them, for `once` to compare. */
  timeless_arguments: Type.Optional(AnyObject),
  /** The ids that a workflow's node names in its own definition. No conversation need hold those files. */
  defined_files: Type.Optional(Type.Array(Id)),
  /** The same call, made earlier. With a `refusal` it is only named. Without, it ended `unknown` and may bar this one. */
  earlier_call_id: Type.Optional(Id),
  /** The call that the same node or item made in the run that this one resumes. Only one of them takes effect. */
  resumes: Type.Optional(Id),
  ordered_at: Timestamp,
});
export type CallOrder = Static<typeof CallOrder>;

/** A call, without its `text`, and what the synthesizer needs to shape it. It holds no secret. */
export const CallRecord = Type.Object({
  tenant_id: Id,
  /** Rises with each change of the call, from 1. */
  revision: Type.Integer(),
  call: Call,
  inputs: Type.Optional(Inputs),
  outputs: Type.Optional(Outputs),
  result: Type.Optional(Result),
  scope: VariableScope,
  /** It repeats a call whose output is not known. */
  lacks_output: Type.Optional(Type.Boolean()),
});
export type CallRecord = Static<typeof CallRecord>;

export const Synthesis = Type.Object({
  /** The tool message for the model: nothing hidden in it, and cut to `max_chars`. */
  model_content: Type.String(),
  /** The call's `text` as a model may see it. Set when the call has a `text`. */
  history_text: Type.Optional(Type.String()),
  /** The files that stand in the part of the output that a model may see. */
  files: Type.Optional(Type.Array(FileSummary)),
  /** Inside a workflow: the output as a model may see it, where that differs. */
  visible_output: Type.Optional(AnyJson),
  /** Captured from the output of a call that succeeded. */
  variables: AnyObject,
  hidden_variables: HiddenVariables,
  hidden_parts: HiddenParts,
});
export type Synthesis = Static<typeof Synthesis>;

export const CallRequested = defineEvent('executor', 'call.requested', CallOrder, upgradeCallOrder);

/** Cancels the call. One that has not arrived yet is recorded as cancelled, so it can never start. */
export const WithdrawCall = defineRequest('executor', 'calls.withdraw', CallOrder, Nothing);

/** How far those of the calls that exist have come. */
export const ReadCalls = defineRequest(
  'executor',
  'calls.read',
  Type.Object({ tenant_id: Id, ids: Type.Array(Id) }),
  Type.Object({
    calls: Type.Array(
      Type.Object({
        id: Id,
        status: CallStatus,
        revision: Type.Integer(),
        /** Or a connection, itself or through another call. */
        awaits_approval: Type.Boolean(),
        bytes: Type.Integer({ description: 'Roughly what an update of the call takes' }),
      }),
    ),
  }),
);

/** The same calls whole, with what their `text` is made from. Those that do not fit in one reply are left out. */
export const ReadCallRecords = defineRequest(
  'executor',
  'calls.read_records',
  Type.Object({ tenant_id: Id, ids: Type.Array(Id) }),
  Type.Object({ records: Type.Array(CallRecord) }),
);

/** What has become of a call, after its retries and resolutions. */
export const CallFate = Type.Object({
  /** With `resolved`, a person has found that it succeeded. With `ended`, no call has succeeded or is still open. */
  outcome: Choice(['succeeded', 'resolved', 'open', 'ended']),
  /** The call that tells the outcome, and then those that led to it. */
  call_ids: Type.Array(Id),
  /** Those that may have taken effect, and that nobody has resolved. */
  doubtful_ids: Type.Array(Id),
  /** Those that no resolution speaks for, in doubt or not. */
  unresolved_ids: Type.Array(Id),
  /** Those that have been erased, and that only a repeat can therefore resolve. */
  erased_ids: Type.Array(Id),
});
export type CallFate = Static<typeof CallFate>;

/** One for each id, in order. */
export const ReadCallFates = defineRequest(
  'executor',
  'calls.read_fates',
  Type.Object({ tenant_id: Id, ids: Type.Array(Id) }),
  Type.Object({ fates: Type.Array(CallFate) }),
);

/** Wipes a conversation's calls, keeping only their ids so that a late duplicate cannot run. */
export const EraseCalls = defineRequest(
  'executor',
  'calls.erase',
  Type.Object({ tenant_id: Id, conversation_id: Id }),
  Type.Object({ still_open: Type.Integer({ description: 'Calls that could not be wiped yet' }) }),
);

/** A conversation's call has begun or ceased to wait for a person, or has ended. */
export const CallChanged = defineEvent('synthesizer', 'call.changed', CallRecord, upgradeCallRecord);

export const CallSynthesized = defineEvent(
  'orchestrator',
  'call.synthesized',
  Type.Object({
    tenant_id: Id,
    revision: Type.Integer(),
    call: Call,
    /** Set once the call has ended. */
    synthesis: Type.Optional(Synthesis),
  }),
);

/** A standalone call waits for a person or has ended. The key is the call's id. */
export const CallSettled = defineBroadcast('call', CallRecord);

/** The direct or template text of each call, in order. */
export const RenderCallTexts = defineRequest(
  'synthesizer',
  'calls.render',
  Type.Object({ records: Type.Array(CallRecord) }),
  Type.Object({ texts: Type.Array(Nullable(Type.String())) }),
);

/** For a call that has ended: its direct or template text, or else its tool message, with nothing hidden in it. */
export const RenderCallForModel = defineRequest(
  'synthesizer',
  'calls.render_for_model',
  CallRecord,
  Type.Object({
    text: Type.String(),
    /** Of a success without a template, as a model may see it. Past `max_chars`, only if it has a schema. */
    output: Type.Optional(AnyJson),
    files: Synthesis.properties.files,
  }),
);

/** For a call that has ended, and whose update went to another conversation. */
export const SynthesizeCall = defineRequest('synthesizer', 'calls.synthesize', CallRecord, Synthesis);

/** For a call that was never made. */
export const SynthesizeSample = defineRequest(
  'synthesizer',
  'calls.synthesize_sample',
  CallRecord,
  Type.Object({ model_content: Type.String(), text: Type.Optional(Type.String()), variables: AnyObject }),
);

/** Whether the call has a direct or template result. */
export function hasText({ call, result, lacks_output }: CallRecord): boolean {
  const isShaped = result?.type === 'direct' || result?.type === 'template';
  return isShaped && call.status === 'succeeded' && !lacks_output;
}

/** The calls as a client sees them. The synthesizer is asked only if one of them has a text. */
export async function callsWithTexts(
  all: CallRecord[],
  render: (payload: { records: CallRecord[] }) => Promise<{ texts: (string | null)[] }>,
): Promise<Call[]> {
  const records = all.filter(hasText);
  if (records.length === 0) return all.map(({ call }) => call);
  const { texts } = await render({ records });
  return all.map((record) => ({ ...record.call, text: texts[records.indexOf(record)] ?? undefined }));
}

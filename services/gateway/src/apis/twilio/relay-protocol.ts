import { type Static, Type } from '@sinclair/typebox';
import { Choice, MapOf, Tagged } from '#contracts';
import { JsonError, parseJsonLazily } from '#json';
import { contractChecker } from '#schema';

const NEWEST = 'newest';

/** Twilio adds fields as it pleases, so only those that are used are checked. */
const Incoming = Tagged([
  Type.Object({
    type: Type.Literal('setup'),
    callSid: Type.String(),
    customParameters: Type.Optional(MapOf(Type.String())),
  }),
  Type.Object({
    type: Type.Literal('prompt'),
    voicePrompt: Type.String(),
    last: Type.Optional(Type.Boolean()),
  }),
  Type.Object({ type: Type.Literal('interrupt'), utteranceUntilInterrupt: Type.Optional(Type.String()) }),
  Type.Object({ type: Type.Literal('dtmf'), digit: Type.String({ maxLength: 1 }) }),
  Type.Object({
    type: Type.Literal('info'),
    name: Choice(['tokensPlayed', 'agentSpeaking', 'clientSpeaking']),
    value: Type.String(),
  }),
  Type.Object({ type: Type.Literal('error'), description: Type.String() }),
]);
export type Incoming = Static<typeof Incoming>;

export type Outgoing = { type: 'text'; token: string; last: boolean } | { type: 'end'; handoffData: Handoff };

/** Why a session was ended. `moving:7` asks for another, which goes on after the conversation's event 7. */
export type Handoff = 'ended' | 'silence' | 'unavailable' | `moving:${number}`;

/** Where a session takes up a conversation that an earlier one began. */
export interface Resumption {
  /** Left out where the orchestrator could not be asked. The session then goes on from the newest event. */
  after?: number;
  /** The earlier one broke off, so words may have been lost in both directions. */
  wasCut: boolean;
}

/** Gives nothing for a message that this API has no use for. */
export function readIncoming(text: string): Incoming | undefined {
  try {
    const message = parseJsonLazily(text);
    return contractChecker(Incoming)(message).length === 0 ? (message as Incoming) : undefined;
  } catch (error) {
    if (error instanceof JsonError) return undefined;
    throw error;
  }
}

export function resumptionAskedBy(handoff: string): Resumption | undefined {
  const after = /^moving:(\d{1,9})$/.exec(handoff)?.[1];
  return after === undefined ? undefined : { after: Number(after), wasCut: false };
}

/** Twilio hands a session's parameters back in its `setup` message. */
export function parametersOf({ after, wasCut }: Resumption): Record<string, string> {
  return { after: String(after ?? NEWEST), was_cut: String(wasCut) };
}

export function resumptionIn({ after = '', was_cut }: Record<string, string> = {}): Resumption {
  const wasCut = was_cut === 'true';
  if (after === NEWEST) return { wasCut };
  return { after: /^\d{1,9}$/.test(after) ? Number(after) : 0, wasCut };
}

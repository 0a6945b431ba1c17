import { type Static, Type } from '@sinclair/typebox';
import { Failure } from '../api/calls';
import { LiveEvent, StoredEvent } from '../api/events';
import { Turn } from '../api/turns';
import { RunStatus } from '../api/workflow-runs';
import { defineBroadcast, defineRequest } from '../messaging';
import { Count, Id, Nothing } from '../shapes';

/** What has just happened in a conversation, in order. The key is the conversation's id. */
export const ConversationFeed = defineBroadcast(
  'conversation',
  Type.Object({
    events: Type.Array(Type.Union([LiveEvent, StoredEvent])),
    /** Set where stored events were too large to broadcast. Those up to this id must be read with `ReadEvents`. */
    read_up_to: Type.Optional(Count),
  }),
);
export type ConversationFeed = Static<typeof ConversationFeed.payload>;

/** A turn has ended, or waits only for people. Without `turn`, it must be read. The key is the turn's id. */
export const TurnSettled = defineBroadcast('turn.settled', Type.Object({ turn: Type.Optional(Turn) }));

/** Whether a turn is queued or running. It costs far less than reading the turn. */
export const IsTurnBusy = defineRequest(
  'orchestrator',
  'turn.busy',
  Type.Object({ tenant_id: Id, id: Id }),
  Type.Object({ busy: Type.Boolean() }),
  { batched: true },
);

/** How far those of the turns and workflow runs that exist have come. */
export const ReadTurnOutcomes = defineRequest(
  'orchestrator',
  'turns.read_outcomes',
  Type.Object({ tenant_id: Id, ids: Type.Array(Id) }),
  Type.Object({
    outcomes: Type.Array(
      Type.Object({
        id: Id,
        status: RunStatus,
        workflow: Type.Optional(Type.String()),
        error: Type.Optional(Failure),
      }),
    ),
  }),
);

/**
 * The next stored events. Fails with `not_found`, also once the conversation is deleted. It knows no key, so a
 * limited one must first be checked with `GetConversation`.
 */
export const ReadEvents = defineRequest(
  'orchestrator',
  'events.read',
  Type.Object({ tenant_id: Id, conversation_id: Id, after: Count }),
  Type.Object({ events: Type.Array(StoredEvent), more: Type.Boolean() }),
);

/** The user has gone. The conversation ends after the turns that it has accepted. A repeat changes nothing. */
export const HangUp = defineRequest(
  'orchestrator',
  'conversations.hang_up',
  Type.Object({ tenant_id: Id, conversation_id: Id }),
  Nothing,
);

/** Asks the replica that runs a generation to stop it. The key is the generation's id. */
export const StopGeneration = defineBroadcast('generation.stop', Nothing);

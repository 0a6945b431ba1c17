import { useState } from 'react';
import type { Conversation, QueuedTurnSummary } from '#contracts';
import type { NamedFile } from '../../files/file-card';
import type { Sender } from './use-sender';

export interface Accepted {
  turnId: string;
  text: string;
  files: NamedFile[];
}

/** The messages that were sent here or seen in the queue. Each is kept, as it leaves the queue before the history has it. */
export function useAccepted({ queued_turns = [] }: Conversation, sent: Sender['sent']): Accepted[] {
  const [known, setKnown] = useState<Accepted[]>([]);
  const now = new Map([...queued_turns.map(acceptedOf), ...sent].map((each) => [each.turnId, each]));
  const added = [...now.values()].filter(({ turnId }) => !known.some((each) => each.turnId === turnId));
  if (added.length > 0) setKnown([...known, ...added]);
  return known;
}

function acceptedOf({ id, message, message_omitted }: QueuedTurnSummary): Accepted {
  return {
    turnId: id,
    text: message?.content ?? (message_omitted ? '(A long message)' : ''),
    files: message?.parts?.flatMap(({ file_id }) => (file_id ? { id: file_id } : [])) ?? [],
  };
}

import { useEffect, useEffectEvent, useRef, useState } from 'react';
import { useLocation, useNavigate } from 'react-router';
import { v4 as randomUUID } from 'uuid';
import type { Content, StoredFile, Turn } from '#contracts';
import { type JsonObject, mergeObjects, stringifyJson } from '#json';
import { api, type Connection, mayHaveBeenAccepted, useAction } from '../../api';
import { type Draft, useDraft } from '../../kit';
import { type Attachments, useAttachments } from './use-attachments';
import { variablesOf } from './variables';

/** After a reload, a message in doubt that is older than this is offered again instead of being sent again. */
const RESEND_MS = 60_000;

/** What the page that opened a conversation passes on, in the browser's history. */
export interface Opening {
  /** It is sent once the events are followed, so that the first reply streams too. */
  input?: string;
  files?: StoredFile[];
  /** The query that opens another such conversation. */
  setup?: string;
}

interface Written {
  text: string;
  files: StoredFile[];
  variables: JsonObject;
}

/** A message that has had no definite answer. It is stored, so that sending it again after a reload joins the first. */
interface Outgoing {
  written: Written;
  interrupt?: true;
  idempotencyKey: string;
  /** Unset once it has been refused. */
  sentAt?: number;
  /** Its sending has failed, and the composer has it again. */
  isReturned?: boolean;
}

export interface Sender {
  text: Draft<string>;
  attachments: Attachments;
  variables: Draft<JsonObject>;
  /** Accepted messages, which the history has only once their turn has started. */
  sent: (Written & { turnId: string })[];
  isBusy: boolean;
  error: unknown;
  send(options?: { interrupt: true }): void;
}

export function useSender(id: string, connection: Connection, user: string | undefined): Sender {
  const text = useDraft(`playground.${id}.message`, '');
  const attachments = useAttachments(`playground.${id}.files`, user);
  const variables = useDraft<JsonObject>(`playground.${id}.values`, {});
  const outbox = useDraft<Outgoing | null>(`playground.${id}.outgoing`, null);
  const [sent, setSent] = useState<Sender['sent']>([]);
  const composed: Written = { text: text.value, files: attachments.stored.value, variables: variables.value };

  /** What has been typed meanwhile stays, after it. */
  function giveBack(outgoing: Outgoing): void {
    const { written } = outgoing;
    text.set((typed) => [written.text, typed].filter(Boolean).join('\n'));
    attachments.stored.set((attached) => [...written.files, ...attached]);
    variables.set((given) => mergeObjects(written.variables, given));
    outbox.set({ ...outgoing, isReturned: true });
  }

  const post = useAction(
    async (outgoing: Outgoing) => {
      const { written, interrupt, idempotencyKey } = outgoing;
      const body = {
        conversation_id: id,
        input: contentOf(written),
        interrupt,
        variables: variablesOf(written.variables),
        wait: false,
      };
      try {
        const turn = await api.post<Turn>('/v1/turns', body, { idempotencyKey });
        setSent((earlier) => [...earlier, { ...written, turnId: turn.id }]);
        outbox.discard();
      } catch (error) {
        // A refused one keeps its key too, as an earlier sending may have been accepted. No reload sends it.
        giveBack(mayHaveBeenAccepted(error) ? outgoing : { ...outgoing, sentAt: undefined });
        throw error;
      }
    },
    { refresh: [], inlineError: true },
  );

  function dispatch(message: Omit<Outgoing, 'sentAt'>): void {
    const outgoing = { ...message, sentAt: Date.now(), isReturned: false };
    outbox.set(outgoing);
    post.mutate(outgoing);
  }

  const inDoubt = outbox.value;
  const repeated =
    inDoubt && stringifyJson(inDoubt.written) === stringifyJson(composed) ? inDoubt : undefined;
  function send(options?: { interrupt: true }): void {
    for (const draft of [text, attachments.stored, variables]) draft.discard();
    const { interrupt } = repeated?.sentAt ? repeated : (options ?? {});
    dispatch({ written: composed, interrupt, idempotencyKey: repeated?.idempotencyKey ?? randomUUID() });
  }

  const navigate = useNavigate();
  const opening = (useLocation().state ?? {}) as Opening;
  const hasStarted = useRef(false);
  const start = useEffectEvent(() => {
    if (hasStarted.current) return;
    hasStarted.current = true;
    const { input, files = [], ...rest } = opening;
    if (input !== undefined) {
      dispatch({ written: { text: input, files, variables: {} }, idempotencyKey: `playground-${id}` });
      void navigate('.', { replace: true, state: rest });
    } else if (inDoubt && !post.isPending) {
      const isRecent = Date.now() - (inDoubt.sentAt ?? 0) < RESEND_MS;
      // Leaving a page fails its requests, which may have returned the message just then.
      if (isRecent && repeated) send();
      else if (!inDoubt.isReturned) (isRecent ? dispatch : giveBack)(inDoubt);
    }
  });
  const isSettled = connection.status !== 'connecting';
  useEffect(() => {
    if (isSettled) start();
  }, [isSettled]);

  return {
    text,
    attachments,
    variables,
    sent,
    isBusy: post.isPending,
    error: post.error,
    send,
  };
}

function contentOf({ text, files }: Written): Content {
  if (files.length === 0) return text;
  const attached = files.map(({ id }) => ({ type: 'file' as const, file_id: id }));
  return text.trim() ? [...attached, { type: 'text', text }] : attached;
}

import { useEffect, useEffectEvent, useRef, useState } from 'react';
import { useLocation, useNavigate } from 'react-router';
import type { Content, StoredFile, Turn } from '#contracts';
import { api, type Connection, useAction } from '../../api';
import { type Draft, type Pair, useDraft } from '../../kit';
import { type Attachments, useAttachments } from './use-attachments';
import { variablesOf } from './variables';

/** What the page that opened a conversation passes on, in the browser's history. */
export interface Opening {
  /** It is sent once the events are followed, so that the first reply streams too. */
  input?: string;
  files?: StoredFile[];
  /** The query that opens another such conversation. */
  setup?: string;
}

export interface Sender {
  text: Draft<string>;
  attachments: Attachments;
  variables: Draft<Pair[]>;
  /** Accepted messages, which the history has only once their turn has started. */
  sent: { turnId: string; text: string; files: StoredFile[] }[];
  isBusy: boolean;
  error: unknown;
  send(options?: { interrupt: true }): void;
}

interface Sending {
  input: string;
  files: StoredFile[];
  interrupt?: true;
  idempotencyKey?: string;
}

export function useSender(id: string, connection: Connection, user: string | undefined): Sender {
  const text = useDraft(`playground.${id}.message`, '');
  const attachments = useAttachments(`playground.${id}.files`, user);
  const variables = useDraft<Pair[]>(`playground.${id}.variables`, []);
  const [sent, setSent] = useState<Sender['sent']>([]);

  const post = useAction(
    async ({ input, files, interrupt, idempotencyKey }: Sending) => {
      const pairs = variables.value;
      const body = {
        conversation_id: id,
        input: contentOf(input, files),
        interrupt,
        variables: variablesOf(pairs),
        wait: false,
      };
      const turn = await api.post<Turn>('/v1/turns', body, { idempotencyKey });
      setSent((earlier) => [...earlier, { turnId: turn.id, text: input, files }]);
      // What has been typed meanwhile stays.
      text.set((now) => (now.startsWith(input) ? now.slice(input.length) : now));
      attachments.stored.set((now) => now.filter((file) => !files.some((one) => one.id === file.id)));
      variables.set((now) => now.filter((pair) => !pairs.some((one) => one.join('=') === pair.join('='))));
    },
    { refresh: [], inlineError: true },
  );

  const navigate = useNavigate();
  const opening = (useLocation().state ?? {}) as Opening;
  const hasOpened = useRef(false);
  const sendOpening = useEffectEvent(() => {
    const { input, files = [], ...rest } = opening;
    if (input === undefined || hasOpened.current) return;
    hasOpened.current = true;
    text.set((typed) => input + typed);
    attachments.stored.set((attached) => [...files, ...attached]);
    void navigate('.', { replace: true, state: rest });
    post.mutate({ input, files, idempotencyKey: `playground-${id}` });
  });
  const isSettled = connection.status !== 'connecting';
  useEffect(() => {
    if (isSettled) sendOpening();
  }, [isSettled]);

  return {
    text,
    attachments,
    variables,
    sent,
    isBusy: post.isPending,
    error: post.error,
    send: (options) => post.mutate({ input: text.value, files: attachments.stored.value, ...options }),
  };
}

function contentOf(text: string, files: StoredFile[]): Content {
  if (files.length === 0) return text;
  const attached = files.map(({ id }) => ({ type: 'file' as const, file_id: id }));
  return text.trim() ? [...attached, { type: 'text', text }] : attached;
}

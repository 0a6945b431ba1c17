import { CircleStop, GitFork, ListTree, MessagesSquare, Plus } from 'lucide-react';
import { type ReactNode, useRef } from 'react';
import { useLocation, useNavigate, useParams } from 'react-router';
import type { Conversation } from '#contracts';
import { api, path, useAction, useCan } from '../../api';
import { Button, ButtonLink, Empty, ErrorNotice, JsonView, Loaded, Notice, Page } from '../../kit';
import { ConnectionNotice } from '../activity/history/connection-notice';
import { ConversationFacts } from '../activity/history/conversation-facts';
import { type History, useHistory } from '../activity/history/use-history';
import { SaveAsTestButton } from '../suites/save-as-test';
import { TrialNotice } from '../suites/trial-notice';
import { UnacceptedNotice } from './attachment-list';
import { ChatLayout, PanelSection } from './chat-layout';
import { ChatLog } from './chat-log';
import { Composer } from './composer';
import { ScriptedNotice } from './scripted-notice';
import { useAccepted } from './use-accepted';
import { type Opening, type Sender, useSender } from './use-sender';
import { VariablesEditor } from './variables';
import { VersionNotice } from './version-notice';

export function ChatPage(): ReactNode {
  const id = useParams().conversationId!;
  return <FollowedConversation key={id} id={id} />;
}

function FollowedConversation({ id }: { id: string }): ReactNode {
  const history = useHistory(id);
  const navigate = useNavigate();
  const { agent, agent_version, model, user, suite_run_id } = history.data?.conversation ?? {};
  const canFork = useCan('run') && !suite_run_id;
  const sender = useSender(id, history.connection, user);
  const version = agent_version ? `&version=${agent_version}` : '';
  const partner = agent ? path`agent=${agent}` + version : model ? path`model=${model}` : '';
  const { setup = user ? partner + path`&user=${user}` : partner } = (useLocation().state ?? {}) as Opening;

  const fork = useAction(
    (after_turn: string | undefined) =>
      api.post<Conversation>(path`/v1/conversations/${id}/fork`, { after_turn }),
    {
      refresh: [],
      done: 'Forked. The original stays as it was',
      onSuccess: (copy) => void navigate(path`/playground/${copy.id}`, { state: { setup } }),
    },
  );

  const actions = (
    <>
      {history.data && (
        <ButtonLink to={path`/activity/conversations/${id}`} variant="ghost" icon={ListTree}>
          Timeline
        </ButtonLink>
      )}
      {agent && !suite_run_id && <SaveAsTestButton conversationId={id} />}
      {history.data && canFork && (
        <Button icon={GitFork} busy={fork.isPending} onClick={() => fork.mutate(undefined)}>
          Fork
        </Button>
      )}
      <ButtonLink to={`/playground?${setup}`} icon={Plus}>
        New conversation
      </ButtonLink>
    </>
  );
  const onFork = (afterTurn: string): void => (fork.isPending ? undefined : fork.mutate(afterTurn));
  return (
    <Page
      title={agent ?? model ?? 'Conversation'}
      parent={{ to: '/playground', label: 'Playground' }}
      layout="fill"
      actions={actions}
    >
      <Loaded query={history}>
        {(data) => (
          <Chat
            {...data}
            connection={history.connection}
            sender={sender}
            onFork={canFork ? onFork : undefined}
          />
        )}
      </Loaded>
    </Page>
  );
}

type ChatProps = NonNullable<History['data']> &
  Pick<History, 'connection'> & { sender: Sender; onFork?: (afterTurn: string) => void };

function Chat({ conversation, exchanges, connection, sender, onFork }: ChatProps): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const canWrite = useCan('run') && conversation.status === 'open' && !conversation.suite_run_id;
  const running = exchanges.find(({ turn }) => turn && !turn.finished_at)?.turn;
  const { attachments } = sender;
  const accepted = useAccepted(conversation, sender.sent);
  const hasMessage =
    (sender.text.value.trim() !== '' || attachments.stored.value.length > 0) && !attachments.blocker;
  const interrupt = useAction(
    (turn_id: string) => api.post(path`/v1/conversations/${conversation.id}/interrupt`, { turn_id }),
    { refresh: [] },
  );

  function send(options?: { interrupt: true }): void {
    sender.send(options);
    scroller.current?.scrollTo({ top: 0 });
  }

  const foot = conversation.suite_run_id ? (
    <TrialNotice conversation={conversation} />
  ) : (
    <>
      <ConnectionNotice connection={connection} />
      <VersionNotice {...conversation} />
      <ScriptedNotice {...conversation} />
      <UnacceptedNotice {...conversation} attachments={attachments} />
      <ErrorNotice error={sender.error} />
      {conversation.status === 'ended' ? (
        <Notice>This conversation has ended. Fork it to go on, or start a new one.</Notice>
      ) : (
        <Composer
          text={sender.text.value}
          onChange={sender.text.set}
          attachments={attachments}
          onSend={() => send()}
          isBusy={sender.isBusy}
        >
          {running && (
            <Button
              size="small"
              icon={CircleStop}
              busy={interrupt.isPending || sender.isBusy}
              onClick={() => (hasMessage ? send({ interrupt: true }) : interrupt.mutate(running.id))}
            >
              {hasMessage ? 'Interrupt and send' : 'Interrupt'}
            </Button>
          )}
        </Composer>
      )}
    </>
  );
  const panel = (
    <>
      <PanelSection title="Conversation">
        <ConversationFacts conversation={conversation} section="/playground" />
      </PanelSection>
      <PanelSection title="Variables">
        {Object.keys(conversation.variables).length > 0 ? (
          <JsonView label="Current variables" value={conversation.variables} maxHeight={240} />
        ) : (
          <p className="muted">None are set.</p>
        )}
        {canWrite && <VariablesEditor hint="The next message sets these." draft={sender.variables} />}
      </PanelSection>
    </>
  );
  return (
    <ChatLayout foot={foot} panel={panel} scroller={scroller} onDrop={canWrite ? attachments.add : undefined}>
      <ChatLog
        exchanges={exchanges}
        accepted={accepted}
        isSending={sender.isBusy}
        canCancel={canWrite}
        onFork={onFork}
      />
      {exchanges.length + accepted.length === 0 && !sender.isBusy && (
        <Empty icon={MessagesSquare} title="Nothing has been said yet" />
      )}
    </ChatLayout>
  );
}

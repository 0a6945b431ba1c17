import { MessagesSquare } from 'lucide-react';
import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import { path } from '../../api';
import { ButtonLink, Card, Empty, JsonView, Loaded, Page } from '../../kit';
import { SaveAsTestButton } from '../suites/save-as-test';
import { TestBadge } from '../suites/test-badge';
import { TrialNotice } from '../suites/trial-notice';
import styles from './activity.module.css';
import { shortId } from './calls/summaries';
import { ConnectionNotice } from './history/connection-notice';
import { ConversationFacts } from './history/conversation-facts';
import { useHistory } from './history/use-history';
import { ExchangeTimeline } from './exchange-timeline';

export function ConversationPage(): ReactNode {
  const id = useParams().id!;
  return <Timeline key={id} id={id} />;
}

function Timeline({ id }: { id: string }): ReactNode {
  const history = useHistory(id);
  // A workflow run's conversation has no agent and no model, so it cannot be chatted with.
  const { agent, model, suite_run_id } = history.data?.conversation ?? {};
  const actions = history.data && (
    <>
      <ButtonLink to={path`/activity?conversation_id=${id}`}>List its calls</ButtonLink>
      <ButtonLink to={path`/activity/files?conversation_id=${id}`}>List its files</ButtonLink>
      {agent && !suite_run_id && <SaveAsTestButton conversationId={id} />}
      {(agent ?? model) && !suite_run_id && (
        <ButtonLink to={path`/playground/${id}`} icon={MessagesSquare}>
          Open in the playground
        </ButtonLink>
      )}
    </>
  );
  return (
    <Page
      title={`Conversation ${shortId(id)}`}
      parent={{ to: '/activity/conversations', label: 'Conversations' }}
      badge={history.data && <TestBadge work={history.data.conversation} />}
      actions={actions}
    >
      <Loaded query={history} readOnly>
        {({ conversation, exchanges }) => (
          <div className={styles.layout}>
            <div className="stack">
              <TrialNotice conversation={conversation} />
              <ConnectionNotice connection={history.connection} />
              {exchanges.length === 0 && <Empty icon={MessagesSquare} title="Nothing has been said yet" />}
              {exchanges.map((exchange) => (
                <ExchangeTimeline key={exchange.key} exchange={exchange} />
              ))}
            </div>
            <div className="stack">
              <Card title="Details">
                <ConversationFacts conversation={conversation} section="/activity/conversations" />
              </Card>
              {Object.keys(conversation.variables).length > 0 && (
                <Card title="Variables">
                  <JsonView label="Variables" value={conversation.variables} />
                </Card>
              )}
            </div>
          </div>
        )}
      </Loaded>
    </Page>
  );
}

import type { ReactNode } from 'react';
import { Link, useParams } from 'react-router';
import { type Call, hasCallEnded } from '#contracts';
import { hasCode, path } from '../../api';
import { OutputFiles } from '../../files/file-list';
import { Card, Facts, Loaded, Page, RelativeTime, TraceLink } from '../../kit';
import { SaveAsTestButton } from '../suites/save-as-test';
import { toolLink } from '../tools/links';
import { UserLink } from '../users/user-link';
import styles from './activity.module.css';
import { Attempts } from './calls/attempts';
import { CallActions, CancelButton } from './calls/call-actions';
import { CallCard } from './calls/call-card';
import { CallData, CallProblem } from './calls/call-data';
import { CallBadges } from './calls/call-outcome';
import { ConnectPrompts } from './calls/connect-prompts';
import { durationOf, shortId } from './calls/summaries';
import { useCall } from './calls/use-call';
import { AddExampleButton } from './example/add-example-button';

export function CallPage(): ReactNode {
  const query = useCall(useParams().id);
  const call = hasCode(query.error, 'not_found') ? undefined : query.data;
  const actions = call && (
    <div key={call.id} className="row wrap">
      <AddExampleButton call={call} />
      {!hasCallEnded(call.status) && call.status !== 'awaiting_approval' && <CancelButton call={call} />}
      {call.agent && call.conversation_id && !call.suite_run_id && (
        <SaveAsTestButton conversationId={call.conversation_id} />
      )}
      <CallActions call={call} />
    </div>
  );
  return (
    <Page
      title={call?.tool || 'Call'}
      parent={{ to: '/activity', label: 'Calls' }}
      badge={call && <CallBadges call={call} />}
      actions={actions}
    >
      <Loaded query={query} readOnly>
        {(loaded) => <CallReport call={loaded} />}
      </Loaded>
    </Page>
  );
}

function CallReport({ call }: { call: Call }): ReactNode {
  return (
    <>
      <CallProblem call={call} />
      {call.status === 'awaiting_connection' && <ConnectPrompts calls={[call]} />}
      <div className={styles.layout}>
        <div className="stack">
          {[...(call.pending_approvals ?? []), ...(call.pending_connections ?? [])].map((nested) => (
            <CallCard key={nested.id} call={nested} />
          ))}
          <Card title="Request and result">
            <CallData call={call} />
            <OutputFiles output={call.output} />
          </Card>
          <Card title="Attempts">
            <Attempts call={call} />
          </Card>
        </div>
        <Card title="Details">
          <Facts facts={factsOf(call)} />
        </Card>
      </div>
    </>
  );
}

function factsOf(call: Call): Record<string, ReactNode> {
  const { tool, tool_version, conversation_id, turn_id } = call;
  const linkTo = (kind: string, id?: string): ReactNode =>
    id && (
      <Link className="mono" to={path`/activity/${kind}/${id}`}>
        {shortId(id)}
      </Link>
    );
  const expiry = hasCallEnded(call.status)
    ? undefined
    : call.status === 'awaiting_connection'
      ? call.connection_expires_at
      : (call.callback_expires_at ?? call.approval_expires_at);
  return {
    Tool: tool_version === null ? tool : <Link to={toolLink(tool)}>{tool}</Link>,
    Version: tool_version ?? undefined,
    Agent: call.agent && <Link to={path`/agents/${call.agent}`}>{call.agent}</Link>,
    Model: call.model,
    User: call.user && <UserLink id={call.user} />,
    Started: <RelativeTime time={call.created_at} />,
    Duration: durationOf(call.created_at, call.finished_at),
    Expires: expiry && <RelativeTime time={expiry} />,
    Conversation: linkTo('conversations', conversation_id),
    Turn: turn_id && <span className="mono">{shortId(turn_id)}</span>,
    'Repeat of': linkTo('calls', call.repeat_of),
    'Retry of': linkTo('calls', call.retry_of),
    'Retried as': linkTo('calls', call.retried_as),
    Trace: <TraceLink traceId={call.trace_id} />,
    Id: <span className="mono">{call.id}</span>,
  };
}

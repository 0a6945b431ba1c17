import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Conversation } from '#contracts';
import { path } from '../../../api';
import { Badge, Facts, RelativeTime, sentenceOf } from '../../../kit';
import { UserLink } from '../../users/user-link';
import { shortId } from '../calls/summaries';

interface FactsProps {
  conversation: Conversation;
  /** Where the link to a fork's original leads. */
  section: string;
}

export function ConversationFacts({ conversation, section }: FactsProps): ReactNode {
  const { user, agent, model, state, status, phone, transfer, forked_from, created_at } = conversation;
  const facts = {
    Agent: agent ? <Link to={path`/agents/${agent}`}>{agent}</Link> : undefined,
    Version: conversation.agent_version,
    Model: model ?? undefined,
    User: user && <UserLink id={user} />,
    State: state ? <Badge tone="accent">{state}</Badge> : undefined,
    Status: sentenceOf(status),
    From: phone?.from,
    To: phone?.to,
    'Transferred to': transfer?.number,
    'Fork of': forked_from && (
      <Link className="mono" to={`${section}/${forked_from}`}>
        {shortId(forked_from)}
      </Link>
    ),
    Started: <RelativeTime time={created_at} />,
  };
  return <Facts facts={facts} />;
}

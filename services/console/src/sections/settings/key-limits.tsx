import type { ReactNode } from 'react';
import type { KeyRestrictions } from '#contracts';
import { Facts } from '../../kit';
import { UserLink } from '../users/user-link';
import styles from './settings.module.css';

/** The tools, agents and user to which a key is limited. */
export function KeyLimits({ limits: { tools, agents, user } }: { limits: KeyRestrictions }): ReactNode {
  const hasLists = (tools ?? agents) !== undefined;
  if (!hasLists && user === undefined) return <span className="muted nowrap">No limit</span>;
  const listed = (names: string[] = []): ReactNode =>
    names.length > 0 ? <span className="mono">{names.join(', ')}</span> : 'None';
  return (
    <div className={styles.keyLimits}>
      <Facts
        facts={{
          ...(hasLists && { Tools: listed(tools), Agents: listed(agents) }),
          User: user && <UserLink id={user} />,
        }}
      />
    </div>
  );
}

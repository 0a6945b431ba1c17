import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { path } from '../../api';
import type { Column } from '../../kit';
import styles from './users.module.css';

/** The id is in the query, because a path cannot hold every id. */
export function userPageOf(id: string): string {
  return path`/users/view?id=${id}`;
}

export function UserLink({ id }: { id: string }): ReactNode {
  return (
    <Link className={styles.id} dir="auto" to={userPageOf(id)}>
      {id}
    </Link>
  );
}

export const USER_COLUMN: Column<{ user?: string }> = {
  header: 'User',
  cell: ({ user }) =>
    user && (
      <span className={styles.cell}>
        <Link dir="auto" title={user} to={userPageOf(user)}>
          {user}
        </Link>
      </span>
    ),
};

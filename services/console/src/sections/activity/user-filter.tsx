import type { ReactNode } from 'react';
import { useReach } from '../../api';
import { SearchField } from '../../kit';

export function UserFilter(filter: { value: string; onChange: (user: string) => void }): ReactNode {
  // A key with a fixed user sees nobody else.
  if (useReach().user !== undefined) return null;
  return <SearchField label="User" hideLabel placeholder="User's id" {...filter} />;
}

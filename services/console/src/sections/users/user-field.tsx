import type { ReactNode } from 'react';
import { useReach } from '../../api';
import { TextField } from '../../kit';

interface UserFieldProps {
  value: string;
  error?: string;
  onChange: (user: string) => void;
}

/** For whom work is started. */
export function UserField({ value, ...field }: UserFieldProps): ReactNode {
  const { user: fixed } = useReach();
  return (
    <TextField
      label="As this user"
      mono
      optional={fixed === undefined}
      readOnly={fixed !== undefined}
      hint={
        fixed === undefined
          ? 'Your own id for an end user. Their connections and limits apply.'
          : 'Your key always acts for this user.'
      }
      value={fixed ?? value}
      {...field}
    />
  );
}

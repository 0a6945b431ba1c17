import { type ReactNode, useState } from 'react';

import { SelectField } from '../../../kit';
import { SecretDialog } from '../../settings/secret-dialog';
import { useCredentials } from '../use-credentials';

const NEW = 'new';

interface SecretFieldProps {
  /** Empty, `{secrets.NAME}` or `{connections.NAME}`. */
  value: string;
  error?: string;
  onChange: (value: string) => void;
}

export function SecretField({ value, error, onChange }: SecretFieldProps): ReactNode {
  const { secrets, options: credentials } = useCredentials();
  const [isAdding, setAdding] = useState(false);
  const options = [{ value: '', label: 'None' }, ...credentials, { value: NEW, label: 'New secret…' }];
  return (
    <>
      <SelectField
        label="API key"
        optional
        hint="A secret, or the connection of the call's user. It is sent with every call."
        options={options}
        value={value}
        error={error}
        onChange={(chosen) => (chosen === NEW ? setAdding(true) : onChange(chosen))}
      />
      {isAdding && (
        <SecretDialog
          existing={secrets}
          onClose={() => setAdding(false)}
          onSaved={(name) => onChange(`{secrets.${name}}`)}
        />
      )}
    </>
  );
}

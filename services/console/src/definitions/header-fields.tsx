import type { ComponentProps, ReactNode } from 'react';
import { CREDENTIAL_HEADER, REDACTED } from '#contracts';
import { KeyValueEditor, type Pair } from '../kit';
import { CredentialField } from './credential-field';

type Headers = Record<string, string> | undefined;

/** The server keeps a value under its header's name, in any case. */
function isStoredIn(stored: Headers = {}, name: string): boolean {
  const wanted = name.trim().toLowerCase();
  return Object.entries(stored).some(
    ([other, value]) => value === REDACTED && other.toLowerCase() === wanted,
  );
}

/** The headers that were renamed away from their stored value. A message continues a sentence. */
export function faultsOfHeaders(
  pairs: readonly Pair[],
  stored: Headers,
): { name: string; message: string }[] {
  return pairs
    .filter(([name, value]) => value === REDACTED && !isStoredIn(stored, name))
    .map(([name]) => ({ name, message: 'needs its value again, as the stored one does not move to it' }));
}

type HeaderFieldsProps = Omit<ComponentProps<typeof KeyValueEditor>, 'noun' | 'valueField'> & {
  /** Those of the saved version. */
  stored: Headers;
};

export function HeaderFields({ stored, ...editor }: HeaderFieldsProps): ReactNode {
  return (
    <KeyValueEditor
      {...editor}
      noun="header"
      valueField={(field, name) => (
        <CredentialField
          {...field}
          isStored={isStoredIn(stored, name)}
          isSecret={CREDENTIAL_HEADER.test(name)}
        />
      )}
    />
  );
}

import type { ComponentProps, ReactNode } from 'react';
import { REDACTED } from '#contracts';
import { Button, TextField } from '../kit';
import styles from './definitions.module.css';

const NOT_STORED = 'The stored value does not move here. Enter it again.';

type CredentialFieldProps = ComponentProps<typeof TextField> & {
  /** The saved version has a value in this very place, which `REDACTED` keeps. */
  isStored: boolean;
  /** It is sent after "Bearer ", which is therefore dropped from what is pasted. */
  isBearer?: boolean;
  /** Whether typing is masked. Default: it is. */
  isSecret?: boolean;
};

/** A stored value is kept, replaced or removed as a whole. The text that stands for it is never in the input. */
export function CredentialField({
  isStored,
  isBearer,
  isSecret = true,
  value,
  onChange,
  ...field
}: CredentialFieldProps): ReactNode {
  const isKept = value === REDACTED;
  const text = isKept ? '' : value;
  const fate = isKept ? 'Stored. Type to replace it.' : 'Saving removes the stored value.';

  function enter(typed: string): void {
    onChange((isBearer ? typed.replace(/^\s*bearer\s+/i, '') : typed) || (isStored ? REDACTED : ''));
  }

  return (
    <div className={styles.credential}>
      <TextField
        mono
        {...field}
        type={isSecret && !text.includes('{') ? 'password' : 'text'}
        autoComplete={isSecret ? 'new-password' : 'off'}
        placeholder={isStored ? fate : field.placeholder}
        error={isKept && !isStored ? NOT_STORED : field.error}
        value={text}
        onChange={enter}
      />
      {isStored && (
        <div className="row wrap">
          <Button size="small" onClick={() => onChange(isKept ? '' : REDACTED)}>
            {isKept ? 'Remove' : 'Keep'} the stored value
          </Button>
          {text !== '' && <span className="muted small">Saving replaces it.</span>}
        </div>
      )}
    </div>
  );
}

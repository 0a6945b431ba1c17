import type { ReactNode } from 'react';
import { api, useAction } from '../../api';
import {
  Button,
  CodeBlock,
  Dialog,
  ExternalButtonLink,
  FormDialog,
  FormText,
  Notice,
  RelativeTime,
  useForm,
} from '../../kit';
import { readAmount } from '../settings/amount-text';

export interface ConnectionLink {
  url: string;
  expires_at: string;
}

interface LinkDialogProps {
  name: string;
  link: ConnectionLink;
  /** The connector has a `return_url`. */
  needsConfirming: boolean;
  onClose: () => void;
}

export function LinkDialog({ name, link, needsConfirming, onClose }: LinkDialogProps): ReactNode {
  const footer = (
    <>
      <Button onClick={onClose}>Done</Button>
      <ExternalButtonLink href={link.url}>Open the link</ExternalButtonLink>
    </>
  );
  return (
    <Dialog
      open
      title={`A link to connect ${name}`}
      description={
        <>
          It expires <RelativeTime time={link.expires_at} />.
        </>
      }
      footer={footer}
      onOpenChange={onClose}
    >
      <CodeBlock label="Link" text={link.url} maxHeight={160} />
      {needsConfirming ? (
        <Notice>The connection counts once your server has confirmed who came back to the return URL.</Notice>
      ) : (
        <Notice tone="warning">
          Give it only to this user. Whoever opens it connects their own account under this id.
        </Notice>
      )}
    </Dialog>
  );
}

interface TokenDialogProps {
  name: string;
  address: string;
  /** A key is never refreshed. */
  isKey: boolean;
  onClose: () => void;
}

export function TokenDialog({ name, address, isKey, onClose }: TokenDialogProps): ReactNode {
  const save = useAction((body: object) => api.put(address, body), {
    refresh: ['/v1/users', '/v1/audit'],
    done: 'Token stored',
    inlineError: true,
    onSuccess: onClose,
  });
  const form = useForm({
    initial: { access_token: '', refresh_token: '', expires_in: '' },
    required: { access_token: isKey ? 'Enter the key.' : 'Enter the token.' },
    check: ({ expires_in }) => ({ expires_in: readAmount(expires_in, 'count').error }),
    save: ({ access_token, refresh_token, expires_in }) =>
      save.mutateAsync({
        // A key may be meant as a whole header.
        access_token: isKey ? access_token.trim() : access_token.trim().replace(/^Bearer +/i, ''),
        refresh_token: refresh_token.trim() || undefined,
        expires_in: readAmount(expires_in, 'count').value,
      }),
  });
  const masked = { form, mono: true, type: 'password', autoComplete: 'new-password' };
  return (
    <FormDialog
      form={form}
      title={`Store a token for ${name}`}
      description="It replaces any that this user has, and is never shown again. It is not tried until a call needs it."
      submitLabel="Store token"
      onClose={onClose}
    >
      <FormText {...masked} name="access_token" label={isKey ? 'Key' : 'Access token'} />
      {!isKey && (
        <>
          <FormText
            {...masked}
            name="refresh_token"
            label="Refresh token"
            optional
            hint="Many services accept one only once, so stop using it elsewhere."
          />
          <FormText form={form} name="expires_in" label="Expires in (seconds)" optional inputMode="numeric" />
        </>
      )}
    </FormDialog>
  );
}

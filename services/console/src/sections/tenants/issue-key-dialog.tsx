import type { ReactNode } from 'react';
import type { Tenant } from '#contracts';
import { api, path, useAction } from '../../api';
import { FormDialog, FormText, useForm } from '../../kit';
import { signInLink } from '../../session/sign-in-link';
import { ShownOnceDialog } from '../settings/shown-once-dialog';

export function IssueKeyDialog({ tenant, onClose }: { tenant: Tenant; onClose: () => void }): ReactNode {
  const issue = useAction(
    ({ name }: { name: string }) =>
      api.post<{ api_key: string }>(path`/v1/tenants/${tenant.id}/keys`, { name: name.trim() || undefined }),
    { refresh: [], inlineError: true },
  );
  const form = useForm({ initial: { name: '' }, save: issue.mutateAsync });
  if (issue.data) {
    const { api_key } = issue.data;
    const credentials = { 'API key': api_key, 'Sign-in link': signInLink(api_key) };
    return (
      <ShownOnceDialog title={`A new key for ${tenant.name}`} credentials={credentials} onClose={onClose} />
    );
  }
  return (
    <FormDialog
      form={form}
      title={`Issue ${tenant.name} a key`}
      description="It has every scope, and shows in the tenant's audit log. The tenant's other keys keep working."
      submitLabel="Issue key"
      onClose={onClose}
    >
      <FormText form={form} name="name" label="Name" optional placeholder="Why it was issued" />
    </FormDialog>
  );
}

import { useQueryClient } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { Tenant } from '#contracts';
import { api, path } from '../../api';
import { FormDialog, FormText, Notice, toast, useForm } from '../../kit';

export function DeleteTenantDialog({ tenant, onClose }: { tenant: Tenant; onClose: () => void }): ReactNode {
  const navigate = useNavigate();
  const client = useQueryClient();
  const form = useForm({
    initial: { name: '' },
    check: ({ name }) => ({
      name: name.trim() === tenant.name.trim() ? undefined : "This is not the tenant's name.",
    }),
    async save() {
      const address = path`/v1/tenants/${tenant.id}`;
      const outcome = await api.erase(address);
      client.removeQueries({ queryKey: ['/v1/tenants'] });
      await navigate('/tenants');
      // This page may still be mounted, and must not ask for the tenant again.
      client.removeQueries({ queryKey: [address] });
      toast(
        outcome === 'erased'
          ? `${tenant.name} is deleted`
          : `${tenant.name} is closed, and its data is still being erased`,
      );
    },
  });
  return (
    <FormDialog
      form={form}
      title={`Delete ${tenant.name}?`}
      submitLabel="Delete tenant"
      danger
      onClose={onClose}
    >
      <Notice tone="warning">
        Its keys stop working, its work is cancelled, and its data and audit log are erased. This cannot be
        undone. Only its usage and statements are kept.
      </Notice>
      <FormText form={form} name="name" label="Type the tenant's name to confirm" />
    </FormDialog>
  );
}

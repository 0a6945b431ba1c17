import { KeyRound, Pencil, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useParams } from 'react-router';
import type { Plan } from '#contracts';
import { path, useAll } from '../../api';
import { Button, CopyButton, Loaded, Menu, Page } from '../../kit';
import { UsageReport } from '../usage/usage-report';
import { DeleteTenantDialog } from './delete-tenant-dialog';
import { IssueKeyDialog } from './issue-key-dialog';
import { limitsOf } from './limits';
import { TenantDialog } from './tenant-dialog';
import { TenantBadge, useTenant } from './tenant-state';

export function TenantPage(): ReactNode {
  const id = useParams().id!;
  const root = path`/v1/tenants/${id}`;
  const tenant = useTenant(id);
  const plans = useAll<Plan>('/v1/plans');
  const [dialog, setDialog] = useState<'edit' | 'key' | 'delete'>();
  const close = (): void => setDialog(undefined);
  const actions = tenant.data && !tenant.data.deleted_at && (
    <>
      <span className="mono muted">{tenant.data.id}</span>
      <CopyButton text={tenant.data.id} label="Copy tenant id" />
      <Menu
        label="More actions"
        items={[
          { label: 'Issue a new key', icon: KeyRound, onSelect: () => setDialog('key') },
          'separator',
          { label: 'Delete', icon: Trash2, danger: true, onSelect: () => setDialog('delete') },
        ]}
      />
      <Button icon={Pencil} onClick={() => setDialog('edit')}>
        Edit plan and limits
      </Button>
    </>
  );
  return (
    <Page
      title={tenant.data?.name ?? 'Tenant'}
      parent={{ to: '/tenants', label: 'Tenants' }}
      badge={tenant.data && <TenantBadge tenant={tenant.data}>{tenant.data.plan} plan</TenantBadge>}
      actions={actions}
    >
      <Loaded query={tenant}>
        {(saved) => (
          <Loaded query={plans}>
            {(all) => (
              <>
                <UsageReport root={root} since={saved.created_at} limits={limitsOf(saved, all)} />
                {dialog === 'edit' && <TenantDialog saved={saved} plans={all} onClose={close} />}
                {dialog === 'key' && <IssueKeyDialog tenant={saved} onClose={close} />}
                {dialog === 'delete' && <DeleteTenantDialog tenant={saved} onClose={close} />}
              </>
            )}
          </Loaded>
        )}
      </Loaded>
    </Page>
  );
}

import { Building2, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useSearchParams } from 'react-router';
import type { Plan, Tenant } from '#contracts';
import { path, useAll } from '../../api';
import { Button, type Column, Empty, Loaded, RelativeTime, Segmented, Table, TextField } from '../../kit';
import { limitColumns, limitsOf } from './limits';
import { TenantBadge } from './tenant-state';
import { TenantDialog } from './tenant-dialog';

const PAGE_ROWS = 100;
const VIEWS = [
  { value: 'current', label: 'Current' },
  { value: 'deleted', label: 'Deleted' },
];

export function TenantsTab(): ReactNode {
  const [search, setSearch] = useSearchParams();
  const deleted = search.has('deleted');
  const tenants = useAll<Tenant>('/v1/tenants', { query: { deleted: deleted || undefined } });
  const views = (
    <Segmented
      label="Which tenants"
      options={VIEWS}
      value={deleted ? 'deleted' : 'current'}
      onChange={(view) => setSearch(view === 'deleted' ? { deleted: 'true' } : {})}
    />
  );
  return (
    <Loaded query={useAll<Plan>('/v1/plans')}>
      {(plans) => (
        <Loaded query={tenants}>
          {(all) => <TenantList tenants={all} plans={plans} views={views} areDeleted={deleted} />}
        </Loaded>
      )}
    </Loaded>
  );
}

interface ListProps {
  tenants: Tenant[];
  plans: Plan[];
  views: ReactNode;
  areDeleted: boolean;
}

function TenantList({ tenants, plans, views, areDeleted }: ListProps): ReactNode {
  const [search, setSearch] = useState('');
  const [shown, setShown] = useState(PAGE_ROWS);
  const [isCreating, setCreating] = useState(false);
  const wanted = search.trim().toLowerCase();
  const found = tenants.filter(({ id, name, plan }) =>
    `${name} ${plan} ${id}`.toLowerCase().includes(wanted),
  );
  const columns: Column<Tenant>[] = [
    { header: 'Name', cell: ({ name }) => name },
    { header: 'Plan', cell: (tenant) => <TenantBadge tenant={tenant}>{tenant.plan}</TenantBadge> },
    ...limitColumns('tenant', (tenant: Tenant) => limitsOf(tenant, plans)),
    { header: 'Created', align: 'right', cell: ({ created_at }) => <RelativeTime time={created_at} /> },
  ];
  const empty = wanted ? (
    <Empty title="No tenant matches" />
  ) : areDeleted ? (
    <Empty title="No tenant has been deleted" />
  ) : (
    <Empty icon={Building2} title="No tenants yet">
      A tenant has its own keys, tools, agents and usage.
    </Empty>
  );
  return (
    <>
      <div className="row wrap">
        <TextField
          label="Find a tenant"
          hideLabel
          type="search"
          placeholder="Find by name, plan or id"
          value={search}
          onChange={setSearch}
        />
        <div className="grow" style={{ minWidth: 'max-content' }}>
          {views}
        </div>
        <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
          Create tenant
        </Button>
      </div>
      <Table
        label="Tenants"
        rows={found.slice(0, shown)}
        columns={columns}
        rowKey={({ id }) => id}
        rowLink={({ id }) => path`/tenants/${id}`}
        empty={empty}
      />
      {found.length > shown && (
        <Button className="load-more" onClick={() => setShown(shown + PAGE_ROWS)}>
          Show more
        </Button>
      )}
      {isCreating && <TenantDialog plans={plans} onClose={() => setCreating(false)} />}
    </>
  );
}

import { Pencil, SearchX, Users } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Navigate, useNavigate } from 'react-router';
import type { TenantLimits, User, UserDefaults } from '#contracts';
import { useCan, useGet, usePages, useReach } from '../../api';
import { Badge, Button, Card, type Column, Empty, Loaded, Page, PagedTable, SearchField } from '../../kit';
import { useFilters } from '../activity/use-filters';
import { LIMIT_FIELDS, limitCell, limitColumns } from '../tenants/limits';
import { LimitsDialog } from './limits-dialog';
import { userPageOf } from './user-link';
import styles from './users.module.css';

export function UsersPage(): ReactNode {
  const { user } = useReach();
  return user === undefined ? <AllUsers /> : <Navigate replace to={userPageOf(user)} />;
}

function AllUsers(): ReactNode {
  return (
    <Page title="Users">
      <Loaded query={useGet<UserDefaults>('/v1/user-defaults')}>
        {({ limits }) => (
          <>
            <Defaults limits={limits} />
            <UserList defaults={limits} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Defaults({ limits }: { limits: TenantLimits }): ReactNode {
  const [isEditing, setEditing] = useState(false);
  const edit = useCan('define') && (
    <Button icon={Pencil} size="small" aria-label="Edit the defaults" onClick={() => setEditing(true)}>
      Edit
    </Button>
  );
  return (
    <Card title="Default limits" description="They hold for each user who has no others." actions={edit}>
      <dl className={styles.defaults}>
        {LIMIT_FIELDS.map(({ name, label, kind }) => (
          <div key={name}>
            <dt className="muted small">{label}</dt>
            <dd className="strong">{limitCell(limits[name], kind, 'user')}</dd>
          </div>
        ))}
      </dl>
      {isEditing && (
        <LimitsDialog
          title="Default limits"
          address="/v1/user-defaults"
          saved={limits}
          onClose={() => setEditing(false)}
        />
      )}
    </Card>
  );
}

function UserList({ defaults }: { defaults: TenantLimits }): ReactNode {
  const { values, isFiltered, set } = useFilters('prefix');
  const users = usePages<User>('/v1/users', { query: values });
  const navigate = useNavigate();
  const columns: Column<User>[] = [
    {
      header: 'Id',
      cell: ({ id }) => (
        <span className={`${styles.cell} ${styles.wide}`} title={id}>
          <bdi>{id}</bdi>
        </span>
      ),
    },
    {
      header: 'Notes',
      hideHeader: true,
      cell: ({ limits, erasing }) =>
        erasing ? (
          <Badge tone="warning">Erasing</Badge>
        ) : (
          Object.keys(limits).length > 0 && <Badge>Own limits</Badge>
        ),
    },
    ...limitColumns('user', ({ limits }: User) => ({ ...defaults, ...limits })),
  ];
  const empty = isFiltered ? (
    <Empty icon={SearchX} title="No id starts with this">
      Any id is a user, so you can open it all the same.
    </Empty>
  ) : (
    <Empty icon={Users} title="No users yet">
      Send your own id for an end user as <code>user</code> with a turn, a call or a run. There is nothing to
      create first.
    </Empty>
  );
  return (
    <div className="stack">
      <form
        className="row"
        role="search"
        onSubmit={(event) => {
          event.preventDefault();
          const id = new FormData(event.currentTarget).get('id') as string;
          if (id) void navigate(userPageOf(id));
        }}
      >
        <div className={styles.search}>
          <SearchField
            name="id"
            label="Find a user"
            hideLabel
            placeholder="An id, or its start"
            value={values.prefix}
            onChange={(prefix) => set('prefix', prefix)}
          />
        </div>
        <Button type="submit">Open this id</Button>
      </form>
      <PagedTable
        label="Users"
        list={users}
        columns={columns}
        rowKey={({ id }) => id}
        rowLink={({ id }) => userPageOf(id)}
        empty={empty}
      />
    </div>
  );
}

import { MessagesSquare, Pencil, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Navigate, useSearchParams } from 'react-router';
import { type UserDefaults, UserId } from '#contracts';
import { path, useCan, useGet, useReach } from '../../api';
import { Button, ButtonLink, CopyButton, Empty, Loaded, Menu, Notice, Page, Tabs } from '../../kit';

import type { Reach } from '../../session/session';
import { ConnectionsTab } from './connections-tab';
import { EraseDialog, ErasureNotice, useUser } from './erasure';
import { LimitsDialog } from './limits-dialog';
import { activityTabsOf, UserAudit } from './user-activity';
import { UserUsage } from './user-usage';

const PARENT = { to: '/users', label: 'Users' };
const VALID_ID = new RegExp(UserId.pattern!, 'u');
/** A browser reads these as steps in a path, even when they are encoded, and would reach another resource. */
const PATH_STEP = /^\.\.?$/;

export function UserPage(): ReactNode {
  const id = useSearchParams()[0].get('id');
  if (!id) return <Navigate replace to="/users" />;
  if (VALID_ID.test(id)) return <UserReport key={id} id={id} />;
  return (
    <Page title="User" parent={PARENT}>
      <Empty title="This is not a user's id">An id has 1 to 200 printable characters.</Empty>
    </Page>
  );
}

function UserReport({ id }: { id: string }): ReactNode {
  const [search, setSearch] = useSearchParams();
  const [canRead, canRun, canDefine] = [useCan('read'), useCan('run'), useCan('define')];
  const reach = useReach();
  const obstacle = obstacleTo(id, reach);
  const address = obstacle ? undefined : path`/v1/users/${id}`;
  const { user, erasure, erase } = useUser(address);
  const defaults = useGet<UserDefaults>(reach.wholeTenant ? '/v1/user-defaults' : undefined);
  const [dialog, setDialog] = useState<'limits' | 'erase'>();
  const close = (): void => setDialog(undefined);
  const limits = {
    data:
      user.data && (defaults.data || !reach.wholeTenant)
        ? { ...defaults.data?.limits, ...user.data.limits }
        : undefined,
    error: user.error ?? defaults.error,
    refetch: () => Promise.all([user.refetch(), defaults.refetch()]),
  };

  const tabs = [
    ...(canRead ? activityTabsOf(id).filter(({ value }) => value !== 'runs' || reach.workflows) : []),
    ...(address
      ? [{ value: 'connections', label: 'Connections', content: <ConnectionsTab user={id} /> }]
      : []),
    ...(canRead && reach.wholeTenant
      ? [{ value: 'audit', label: 'Audit', content: <UserAudit user={id} /> }]
      : []),
  ];
  const canChange = canDefine && limits.data && erasure !== 'erasing';
  const actions = (
    <>
      {canChange && (
        <Menu
          label="More actions"
          items={[{ label: 'Erase', icon: Trash2, danger: true, onSelect: () => setDialog('erase') }]}
        />
      )}
      {canRun && canRead && (
        <ButtonLink to={path`/playground?user=${id}`} icon={MessagesSquare}>
          Chat as this user
        </ButtonLink>
      )}
      {canChange && (
        <Button icon={Pencil} onClick={() => setDialog('limits')}>
          Edit limits
        </Button>
      )}
    </>
  );
  return (
    <Page
      title={id}
      parent={reach.wholeTenant ? PARENT : undefined}
      badge={<CopyButton text={id} label="Copy the user's id" />}
      actions={actions}
    >
      <ErasureNotice erasure={erasure} />
      {address ? (
        <Loaded query={limits}>{(applying) => canRead && <UserUsage user={id} limits={applying} />}</Loaded>
      ) : (
        <Notice>{obstacle}</Notice>
      )}
      <Tabs
        label="Parts of the user"
        tabs={tabs}
        value={(tabs.find(({ value }) => value === search.get('tab')) ?? tabs[0])?.value}
        onChange={(tab) => setSearch({ id, tab }, { replace: true })}
      />
      {dialog === 'limits' && address && user.data && (
        <LimitsDialog
          title={`Limits of ${id}`}
          address={address}
          saved={user.data.limits}
          defaults={defaults.data?.limits}
          onClose={close}
        />
      )}
      {dialog === 'erase' && <EraseDialog user={id} onErase={erase} onClose={close} />}
    </Page>
  );
}

/** Why only the user's activity can be shown. */
function obstacleTo(id: string, { wholeTenant, user }: Reach): string | undefined {
  if (!wholeTenant && user !== id)
    return "Your key is limited, and cannot see this user's usage, limits or connections.";
  if (!PATH_STEP.test(id)) return undefined;
  return 'A browser cannot put this id in a path. To limit, connect or erase this user, use the gRPC API.';
}

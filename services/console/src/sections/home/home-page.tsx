import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { useAccount, useCan, useReach } from '../../api';
import { ButtonLink, Card, Notice, Page } from '../../kit';
import { KeyLimits } from '../settings/key-limits';
import { FirstSteps } from './first-steps';
import { MonthSoFar } from './month-so-far';
import { RecentCalls } from './recent-calls';

export function HomePage(): ReactNode {
  const canRead = useCan('read');
  const canDefine = useCan('define');
  const account = useAccount();
  const { wholeTenant } = useReach();
  const newTool = canDefine && (
    <ButtonLink to="/tools/new" icon={Plus}>
      New tool
    </ButtonLink>
  );
  return (
    <Page title="Home" actions={newTool}>
      {!canRead && !canDefine && (
        <Notice>Most of the console needs a key with the read scope, which yours lacks.</Notice>
      )}
      {wholeTenant ? (
        (canRead || canDefine) && <FirstSteps />
      ) : (
        <Card title="Your key is limited" description="The console shows only what it may use.">
          <KeyLimits limits={account} />
        </Card>
      )}
      {canRead && wholeTenant && <MonthSoFar />}
      {canRead && <RecentCalls />}
    </Page>
  );
}

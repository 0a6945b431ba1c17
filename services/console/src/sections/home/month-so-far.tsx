import type { ReactNode } from 'react';
import type { Usage } from '#contracts';
import { useAccount, useGet } from '../../api';
import { Loaded } from '../../kit';
import { Allowance, MonthAllowances } from '../usage/month-allowances';

export function MonthSoFar(): ReactNode {
  const { limits, custom_tools } = useAccount();

  return (
    <Loaded query={useGet<Usage>('/v1/usage')}>
      {(usage) => (
        <div className="columns">
          <MonthAllowances usage={usage} limits={limits} />
          <Allowance label="Custom tools" {...custom_tools} />
        </div>
      )}
    </Loaded>
  );
}

import type { RouteObject } from 'react-router';
import { Loading } from './kit';
import { CallTasksProvider } from './sections/activity/calls/call-tasks';
import { routes as activity } from './sections/activity/routes';
import { routes as agents } from './sections/agents/routes';
import { routes as audit } from './sections/audit/routes';
import { routes as connectors } from './sections/connectors/routes';
import { routes as home } from './sections/home/routes';
import { routes as insights } from './sections/insights/routes';
import { routes as playground } from './sections/playground/routes';
import { routes as schedules } from './sections/schedules/routes';
import { routes as settings } from './sections/settings/routes';
import { routes as suites } from './sections/suites/routes';
import { routes as tenants } from './sections/tenants/routes';
import { routes as tools } from './sections/tools/routes';
import { routes as usage } from './sections/usage/routes';
import { routes as users } from './sections/users/routes';
import { routes as workflows } from './sections/workflows/routes';
import { OnlyFor, SessionGate } from './session/session-gate';
import { Crashed, NotFound } from './shell/dead-ends';
import { Shell } from './shell/shell';

export const routes: RouteObject[] = [
  {
    element: (
      <SessionGate>
        <CallTasksProvider>
          <Shell />
        </CallTasksProvider>
      </SessionGate>
    ),
    errorElement: <Crashed />,
    children: [
      {
        errorElement: <Crashed />,
        hydrateFallbackElement: <Loading />,
        children: [
          {
            element: <OnlyFor holder="tenant" />,
            children: [
              ...home,
              { path: 'tools', children: tools },
              { path: 'agents', children: agents },
              { path: 'workflows', children: workflows },
              { path: 'schedules', children: schedules },
              { path: 'connectors', children: connectors },
              { path: 'suites', children: suites },
              { path: 'playground', children: playground },
              { path: 'activity', children: activity },
              { path: 'insights', children: insights },
              { path: 'users', children: users },
              { path: 'usage', children: usage },
              { path: 'audit', children: audit },
              { path: 'settings', children: settings },
            ],
          },
          { path: 'tenants', element: <OnlyFor holder="operator" />, children: tenants },
          { path: '*', element: <NotFound /> },
        ],
      },
    ],
  },
];

import type { RouteObject } from 'react-router';

export const routes: RouteObject[] = [
  { index: true, lazy: async () => ({ Component: (await import('./connectors-page')).ConnectorsPage }) },
  { path: ':name', lazy: async () => ({ Component: (await import('./connector-page')).ConnectorPage }) },
];

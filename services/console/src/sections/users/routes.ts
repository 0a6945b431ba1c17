import type { RouteObject } from 'react-router';

export const routes: RouteObject[] = [
  { index: true, lazy: async () => ({ Component: (await import('./users-page')).UsersPage }) },
  { path: 'view', lazy: async () => ({ Component: (await import('./user-page')).UserPage }) },
];

import type { RouteObject } from 'react-router';

export const routes: RouteObject[] = [
  { index: true, lazy: async () => ({ Component: (await import('./schedules-page')).SchedulesPage }) },
  { path: ':name', lazy: async () => ({ Component: (await import('./schedule-page')).SchedulePage }) },
];

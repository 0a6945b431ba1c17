import type { RouteObject } from 'react-router';

export const routes: RouteObject[] = [
  { index: true, lazy: async () => ({ Component: (await import('./suites-page')).SuitesPage }) },
  { path: ':name', lazy: async () => ({ Component: (await import('./suite-page')).SuitePage }) },
  { path: 'runs/:id', lazy: async () => ({ Component: (await import('./runs/run-page')).RunPage }) },
  {
    path: 'runs/:after/against/:before',
    lazy: async () => ({ Component: (await import('./runs/comparison-page')).ComparisonPage }),
  },
];

import type { RouteObject } from 'react-router';

export const routes: RouteObject[] = [
  {
    lazy: async () => ({ Component: (await import('./activity-page')).ActivityPage }),
    children: [
      { index: true, lazy: async () => ({ Component: (await import('./call-list')).CallList }) },
      { path: 'turns', lazy: async () => ({ Component: (await import('./turn-list')).TurnList }) },
      {
        path: 'conversations',
        lazy: async () => ({ Component: (await import('./conversation-list')).ConversationList }),
      },
      { path: 'runs', lazy: async () => ({ Component: (await import('./run-list')).RunList }) },
      { path: 'files', lazy: async () => ({ Component: (await import('./file-table')).FilesTab }) },
      { path: 'approvals', lazy: async () => ({ Component: (await import('./inboxes')).ApprovalInbox }) },
      { path: 'failed', lazy: async () => ({ Component: (await import('./inboxes')).FailureInbox }) },
    ],
  },
  { path: 'calls/:id', lazy: async () => ({ Component: (await import('./call-page')).CallPage }) },
  {
    path: 'conversations/:id',
    lazy: async () => ({ Component: (await import('./conversation-page')).ConversationPage }),
  },
];

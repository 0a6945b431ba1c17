import { createContext, lazy, type ReactNode, Suspense, useState } from 'react';
import { useLocation } from 'react-router';
import type { Call } from '#contracts';
import type { CallTask } from './call-requests';
import { ApprovalReport } from './approval-report';

const CallDialog = lazy(async () => ({ default: (await import('./call-dialog')).CallDialog }));

/** Older approvals that have still not ended are left to Activity. */
const MOST_FOLLOWED = 5;

interface CallTasks {
  open(task: CallTask, call: Call): void;
  /** Tells what becomes of a call that has just been approved. */
  follow(approved: Call): void;
}

export const CallTasksContext = createContext<CallTasks | undefined>(undefined);

/** Holds what must outlast a call's row or card, which goes as soon as anybody has decided on the call. */
export function CallTasksProvider({ children }: { children: ReactNode }): ReactNode {
  const { pathname } = useLocation();
  const [opened, setOpened] = useState<{ task: CallTask; call: Call; pathname: string }>();
  const [followed, setFollowed] = useState<Call[]>([]);
  if (opened && opened.pathname !== pathname) setOpened(undefined);
  const without = (calls: Call[], id: string): Call[] => calls.filter((call) => call.id !== id);
  const tasks: CallTasks = {
    open: (task, call) => setOpened({ task, call, pathname }),
    follow: (call) => setFollowed((calls) => [...without(calls, call.id), call].slice(-MOST_FOLLOWED)),
  };
  return (
    <CallTasksContext value={tasks}>
      {children}
      <Suspense>
        {opened && (
          <CallDialog
            task={opened.task}
            call={opened.call}
            onApproved={tasks.follow}
            onClose={() => setOpened(undefined)}
          />
        )}
      </Suspense>
      {followed.map((call) => (
        <ApprovalReport
          key={call.id}
          approved={call}
          onEnd={() => setFollowed((calls) => without(calls, call.id))}
        />
      ))}
    </CallTasksContext>
  );
}

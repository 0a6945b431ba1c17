import { Check, RotateCw } from 'lucide-react';
import { type ReactNode, use, useState } from 'react';
import { type Call, hasCallEnded, isUnsuccessful } from '#contracts';
import { useCan } from '../../../api';
import { Button, ConfirmDialog, toast } from '../../../kit';
import { useCallRequest } from './call-requests';
import { CallTasksContext } from './call-tasks';

interface ActionProps {
  call: Call;
  size?: 'small';
  /** For a list, which shows only the start of the arguments and whose rows can move under the pointer. */
  confirmsApproval?: boolean;
}

/** What this key can do about the call. */
export function CallActions({ call, size, confirmsApproval }: ActionProps): ReactNode {
  const { status, tool_version, retried_as, repeat_of, resolution, suite_run_id } = call;
  const tasks = use(CallTasksContext)!;
  const canApprove = useCan('approve');
  const canRun = useCan('run');
  const approve = useCallRequest(call, 'approve', { onSuccess: tasks.follow });
  if (suite_run_id) return null;
  if (status === 'awaiting_approval' && canApprove) {
    return (
      <>
        <Button size={size} onClick={() => tasks.open('reject', call)}>
          Reject
        </Button>
        <Button
          variant="primary"
          size={size}
          icon={Check}
          busy={approve.isPending}
          onClick={() => (confirmsApproval ? tasks.open('approve', call) : approve.mutate({}))}
        >
          Approve
        </Button>
      </>
    );
  }
  if (!isUnsuccessful(status) && !(status === 'cancelled' && call.took_effect)) return null;
  // A repeat that is unknown can be all that is left of its first call, and so the only way to free the key.
  const canResolve = canApprove && !resolution && (status === 'unknown' || !(retried_as ?? repeat_of));
  const canRetry =
    canRun &&
    status !== 'cancelled' &&
    tool_version !== null &&
    !retried_as &&
    !repeat_of &&
    resolution?.outcome !== 'succeeded';
  return (
    <>
      {canResolve && (
        <Button size={size} onClick={() => tasks.open('resolve', call)}>
          Resolve
        </Button>
      )}
      {canRetry && (
        <Button size={size} icon={RotateCw} onClick={() => tasks.open('retry', call)}>
          Retry
        </Button>
      )}
    </>
  );
}

export function CancelButton({ call }: { call: Call }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const cancel = useCallRequest(call, 'cancel', {
    inlineError: true,
    onSuccess({ status }) {
      if (status === 'cancelled') return;
      toast.error(
        hasCallEnded(status)
          ? 'The call had already ended.'
          : 'The call has been sent, and still ends with its true outcome.',
      );
    },
  });
  if (!useCan('run') || call.suite_run_id) return null;
  return (
    <>
      <Button onClick={() => setOpen(true)}>Cancel call</Button>
      <ConfirmDialog
        open={isOpen}
        onOpenChange={setOpen}
        title="Cancel this call?"
        confirmLabel="Cancel call"
        danger
        onConfirm={() => cancel.mutateAsync({})}
      >
        No further attempt is made. One that has been sent still ends with its true outcome.
      </ConfirmDialog>
    </>
  );
}

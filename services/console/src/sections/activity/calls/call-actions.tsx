import { Check, RotateCw } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import { type Call, isUnsuccessful, mayHaveTakenEffect, type ResolvedOutcome } from '#contracts';
import { api, path, useAction, useCan } from '../../../api';
import {
  Button,
  CancelOrSubmit,
  ConfirmDialog,
  Dialog,
  ErrorNotice,
  JsonView,
  Notice,
  type Option,
  RadioCards,
  TextArea,
} from '../../../kit';
import { ArgumentFiles } from './input-files';

const REFRESH = ['/v1/calls', '/v1/workflow-runs'];

interface ActionProps {
  call: Call;
  size?: 'small';
  /** For a list, which shows only the start of the arguments and whose rows can move under the pointer. */
  confirmsApproval?: boolean;
}

/** What this key can do about the call. */
export function CallActions(props: ActionProps): ReactNode {
  const { status, retried_as, repeat_of, resolution, suite_run_id } = props.call;
  const canApprove = useCan('approve');
  const canRun = useCan('run');
  if (suite_run_id) return null;
  if (status === 'awaiting_approval' && canApprove) {
    return (
      <>
        <RejectButton {...props} />
        <ApproveButton {...props} />
      </>
    );
  }
  if (!isUnsuccessful(status)) return null;
  // A repeat that is unknown can be all that is left of its first call, and so the only way to free the key.
  const canResolve = canApprove && !resolution && (status === 'unknown' || !(retried_as ?? repeat_of));
  const canRetry = canRun && !retried_as && !repeat_of && resolution?.outcome !== 'succeeded';
  return (
    <>
      {canResolve && <ResolveButton {...props} />}
      {canRetry && <RetryButton {...props} />}
    </>
  );
}

const OUTCOMES: Option<ResolvedOutcome>[] = [
  { value: 'succeeded', label: 'It took effect', description: 'A repeat still sends nothing.' },
  { value: 'failed', label: 'It had no effect', description: 'The same call can be made again.' },
];

function ResolveButton({ call, size }: ActionProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  // Where the call is in doubt, neither answer is a safe default.
  const isInDoubt = call.status === 'unknown' || call.took_effect;
  const [outcome, setOutcome] = useState<ResolvedOutcome | ''>(isInDoubt ? '' : 'failed');
  const [note, setNote] = useState('');
  const resolve = useAction(
    async () => {
      if (!outcome) throw new Error('Choose what happened.');
      await api.post(path`/v1/calls/${call.id}/resolve`, { outcome, note: note.trim() || undefined });
    },
    { refresh: REFRESH, done: 'Resolved', inlineError: true, onSuccess: () => setOpen(false) },
  );
  return (
    <>
      <Button size={size} onClick={() => setOpen(true)}>
        Resolve
      </Button>
      <ActionDialog
        {...{ call, isOpen, setOpen }}
        action={resolve}
        title={`Resolve this call to ${call.tool}`}
        description={`Record what the other system shows${call.repeat_of ? ' of the first call' : ''}. Nothing is sent, and it cannot be changed later.`}
        confirmLabel="Resolve"
      >
        <RadioCards<ResolvedOutcome | ''>
          label="What happened"
          options={OUTCOMES}
          value={outcome}
          onChange={(chosen) => {
            setOutcome(chosen);
            if (resolve.error) resolve.reset();
          }}
        />
        <TextArea label="Note" optional value={note} onChange={setNote} />
      </ActionDialog>
    </>
  );
}

function ApproveButton({ call, size, confirmsApproval }: ActionProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const approve = useAction(() => api.post(path`/v1/calls/${call.id}/approve`), {
    refresh: REFRESH,
    done: 'Approved',
    inlineError: confirmsApproval,
  });
  return (
    <>
      <Button
        variant="primary"
        size={size}
        icon={Check}
        busy={approve.isPending}
        onClick={() => (confirmsApproval ? setOpen(true) : approve.mutate())}
      >
        Approve
      </Button>
      <ActionDialog
        {...{ call, isOpen, setOpen }}
        action={approve}
        title={`Approve this call to ${call.tool}?`}
        description="It will run at once."
        confirmLabel="Approve"
      />
    </>
  );
}

function RejectButton({ call, size }: ActionProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const [reason, setReason] = useState('');
  const reject = useAction(
    () => api.post(path`/v1/calls/${call.id}/reject`, { reason: reason.trim() || undefined }),
    { refresh: REFRESH, done: 'Rejected', inlineError: true },
  );
  return (
    <>
      <Button size={size} onClick={() => setOpen(true)}>
        Reject
      </Button>
      <ActionDialog
        {...{ call, isOpen, setOpen }}
        action={reject}
        title={`Reject this call to ${call.tool}?`}
        description="It will not run."
        confirmLabel="Reject"
        danger
      >
        <TextArea
          label="Reason"
          optional
          hint="The model is told this."
          value={reason}
          onChange={setReason}
        />
      </ActionDialog>
    </>
  );
}

function RetryButton({ call, size }: ActionProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const navigate = useNavigate();
  const retry = useAction(() => api.post<Call>(path`/v1/calls/${call.id}/retry`, { wait: false }), {
    refresh: REFRESH,
    inlineError: true,
    onSuccess: ({ id }) => void navigate(path`/activity/calls/${id}`),
  });
  const mayHaveRun = mayHaveTakenEffect(call);
  return (
    <>
      <Button size={size} icon={RotateCw} onClick={() => setOpen(true)}>
        Retry
      </Button>
      <ActionDialog
        {...{ call, isOpen, setOpen }}
        action={retry}
        title={`Retry this call to ${call.tool}?`}
        description="This makes a new call with the same tool version, arguments and Idempotency-Key. No conversation hears of it."
        confirmLabel={mayHaveRun ? 'Retry anyway' : 'Retry'}
        danger={mayHaveRun}
      >
        {mayHaveRun && (
          <Notice tone="warning">
            <strong>This call may already have taken effect.</strong> Unless the endpoint honours the
            Idempotency-Key, a retry can book, charge or send a second time. Check the other system first.
          </Notice>
        )}
        {!mayHaveRun && call.retry_of && (
          <Notice tone="warning">
            This call is itself a retry. If an earlier one ended as unknown, that one may have taken effect.
          </Notice>
        )}
      </ActionDialog>
    </>
  );
}

export function CancelButton({ call }: { call: Call }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const cancel = useAction(() => api.post(path`/v1/calls/${call.id}/cancel`), {
    refresh: REFRESH,
    inlineError: true,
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
        onConfirm={() => cancel.mutateAsync()}
      >
        No further attempt is made. One that has been sent still ends with its true outcome.
      </ConfirmDialog>
    </>
  );
}

interface ActionDialogProps {
  call: Call;
  isOpen: boolean;
  setOpen: (isOpen: boolean) => void;
  action: { mutate(): void; reset(): void; isPending: boolean; error: unknown };
  title: string;
  description: string;
  confirmLabel: string;
  danger?: boolean;
  children?: ReactNode;
}

/** A success changes the call's status, which removes the button and this with it. */
function ActionDialog(props: ActionDialogProps): ReactNode {
  const { call, isOpen, setOpen, action, title, description, confirmLabel, danger, children } = props;
  function close(): void {
    setOpen(false);
    action.reset();
  }
  const footer = (
    <CancelOrSubmit onCancel={close} variant={danger ? 'danger' : 'primary'} busy={action.isPending}>
      {' '}
      {confirmLabel}
    </CancelOrSubmit>
  );
  return (
    <Dialog
      open={isOpen}
      onOpenChange={close}
      onSubmit={() => action.mutate()}
      {...{ title, description, footer }}
    >
      {children}
      <JsonView label="Arguments" value={call.arguments} maxHeight={240} />
      <ArgumentFiles call={call} />
      <ErrorNotice error={action.error} />
    </Dialog>
  );
}

import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import { type Call, mayHaveTakenEffect, type ResolvedOutcome, type Tool } from '#contracts';
import { path, useCan, useGet } from '../../../api';
import {
  CancelOrSubmit,
  Dialog,
  ErrorNotice,
  JsonView,
  Notice,
  type Option,
  RadioCards,
  TextArea,
} from '../../../kit';
import { CallProblem } from './call-data';
import { type CallTask, useCallRequest } from './call-requests';
import { ArgumentFiles } from './input-files';
import { useCall } from './use-call';

interface TaskProps {
  /** As it stood when the dialog was opened. */
  call: Call;
  onApproved: (call: Call) => void;
  onClose: () => void;
}

const DIALOGS = {
  approve: ApproveDialog,
  reject: RejectDialog,
  resolve: ResolveDialog,
  retry: RetryDialog,
};

export function CallDialog({ task, ...props }: TaskProps & { task: CallTask }): ReactNode {
  const TaskDialog = DIALOGS[task];
  return <TaskDialog {...props} />;
}

function ApproveDialog({ call, onApproved, onClose }: TaskProps): ReactNode {
  const approve = useCallRequest(call, 'approve', {
    inlineError: true,
    onSuccess(reply) {
      onApproved(reply);
      onClose();
    },
  });
  return (
    <RequestDialog
      {...{ call, onClose }}
      request={approve}
      title={`Approve this call to ${call.tool}?`}
      description="It will run at once."
      confirmLabel="Approve"
      onSubmit={() => approve.mutate({})}
    />
  );
}

function RejectDialog({ call, onClose }: TaskProps): ReactNode {
  const [reason, setReason] = useState('');
  const reject = useCallRequest(call, 'reject', { done: 'Rejected', inlineError: true, onSuccess: onClose });
  return (
    <RequestDialog
      {...{ call, onClose }}
      request={reject}
      title={`Reject this call to ${call.tool}?`}
      description="It will not run."
      confirmLabel="Reject"
      danger
      onSubmit={() => reject.mutate({ reason: reason.trim() || undefined })}
    >
      <TextArea label="Reason" optional hint="The model is told this." value={reason} onChange={setReason} />
    </RequestDialog>
  );
}

const OUTCOMES: Option<ResolvedOutcome>[] = [
  { value: 'succeeded', label: 'It took effect', description: 'A repeat still sends nothing.' },
  { value: 'failed', label: 'It had no effect', description: 'The same call can be made again.' },
];

function ResolveDialog({ call, onClose }: TaskProps): ReactNode {
  // Where the call is in doubt, neither answer is a safe default.
  const isInDoubt = call.status === 'unknown' || call.took_effect;
  const [outcome, setOutcome] = useState<ResolvedOutcome | ''>(isInDoubt ? '' : 'failed');
  const [note, setNote] = useState('');
  const [wasTried, setTried] = useState(false);
  const resolve = useCallRequest(call, 'resolve', {
    done: 'Resolved',
    inlineError: true,
    onSuccess: onClose,
  });
  return (
    <RequestDialog
      {...{ call, onClose }}
      request={resolve}
      title={`Resolve this call to ${call.tool}`}
      description={`Record what the other system shows${call.repeat_of ? ' of the first call' : ''}. Nothing is sent, and it cannot be changed later.`}
      confirmLabel="Resolve"
      onSubmit={() =>
        outcome ? resolve.mutate({ outcome, note: note.trim() || undefined }) : setTried(true)
      }
    >
      <RadioCards<ResolvedOutcome | ''>
        label="What happened"
        options={OUTCOMES}
        value={outcome}
        error={wasTried && !outcome ? 'Choose what happened.' : undefined}
        onChange={setOutcome}
      />
      <TextArea label="Note" optional value={note} onChange={setNote} />
    </RequestDialog>
  );
}

function RetryDialog({ call, onClose }: TaskProps): ReactNode {
  const navigate = useNavigate();
  const retry = useCallRequest(call, 'retry', {
    inlineError: true,
    onSuccess({ id }) {
      onClose();
      void navigate(path`/activity/calls/${id}`);
    },
  });
  const mayHaveRun = mayHaveTakenEffect(call);
  const tool = useGet<Tool>(path`/v1/tools/${call.tool}`);
  const newer = tool.data && isNewer(tool.data, call) ? tool.data : undefined;
  // Only the endpoint that may have had the call can know its Idempotency-Key again.
  const [version, setVersion] = useState(mayHaveRun ? 'same' : 'newest');
  return (
    <RequestDialog
      {...{ call, onClose }}
      request={retry}
      title={`Retry this call to ${call.tool}?`}
      description="This makes a new call with the same arguments and Idempotency-Key. No conversation hears of it."
      confirmLabel={mayHaveRun ? 'Retry anyway' : 'Retry'}
      danger={mayHaveRun}
      isLoading={!tool.isFetchedAfterMount}
      onSubmit={() => retry.mutate({ wait: false, newest_version: newer && version === 'newest' })}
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
      {newer && (
        <RadioCards
          label="The tool has changed since"
          options={[
            {
              value: 'newest',
              label: 'The newest version',
              description: `Version ${newer.version}, as it is now.`,
            },
            {
              value: 'same',
              label: 'The same version',
              description: `Version ${call.tool_version}, as it was.`,
            },
          ]}
          value={version}
          onChange={setVersion}
        />
      )}
    </RequestDialog>
  );
}

/** A tool that was deleted and made again counts its versions anew. */
function isNewer({ version, created_at }: Tool, call: Call): boolean {
  return version !== call.tool_version || Date.parse(created_at) > Date.parse(call.created_at);
}

interface RequestDialogProps extends Pick<TaskProps, 'call' | 'onClose'> {
  request: { isPending: boolean; isSuccess: boolean; error: unknown };
  title: string;
  description: string;
  confirmLabel: string;
  danger?: boolean;
  isLoading?: boolean;
  onSubmit: () => void;
  children?: ReactNode;
}

function RequestDialog(props: RequestDialogProps): ReactNode {
  const { call, request, title, description, confirmLabel, danger, isLoading, onSubmit, onClose } = props;
  const current = useCall(useCan('read') ? call.id : undefined).data;
  const isOwnChange = request.isPending || request.isSuccess;
  const wasOvertaken =
    current &&
    !isOwnChange &&
    Boolean((current.decision && !call.decision) || (current.resolution && !call.resolution));
  const footer = (
    <CancelOrSubmit
      onCancel={onClose}
      variant={danger ? 'danger' : 'primary'}
      busy={isOwnChange}
      disabled={isLoading}
    >
      {confirmLabel}
    </CancelOrSubmit>
  );
  return (
    <Dialog open onOpenChange={onClose} {...{ onSubmit, title, description, footer }}>
      {wasOvertaken && <CallProblem call={current} />}
      {props.children}
      <JsonView label="Arguments" value={call.arguments} maxHeight={240} />
      <ArgumentFiles call={call} />
      <ErrorNotice error={request.error} />
    </Dialog>
  );
}

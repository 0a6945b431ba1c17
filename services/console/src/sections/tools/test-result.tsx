import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { type Call, hasCallEnded, type Tool } from '#contracts';
import type { JsonObject } from '#json';
import { api, path, useAction, useCan, useGet, withLabels } from '../../api';
import { OutputFiles } from '../../files/file-list';
import { Button, formatDuration, JsonView, Notice, toast } from '../../kit';
import { CallBadges, CallHistory } from '../activity/calls/call-outcome';
import { ConnectPrompts } from '../activity/calls/connect-prompts';
import { Captioned, ModelText, UserText } from './editor/previews';
import { bodyOfVersion, jsonText } from './editor/tool-form';
import type { Editor } from './editor/use-editor';
import { usePreview } from './editor/use-preview';

export interface Trial {
  tool: Tool;
  call: Call;
  variables: JsonObject;
}

export function TestResult({ trial, editor }: { trial: Trial; editor: Editor }): ReactNode {
  const [canRead, canApprove] = [useCan('read'), useCan('approve')];
  const address = path`/v1/calls/${trial.call.id}`;
  const followed = useGet<Call>(canRead && !hasCallEnded(trial.call.status) ? address : undefined);
  const call = followed.data ?? trial.call;
  const approving = useAction(() => api.post(`${address}/approve`), { refresh: [address] });
  const httpStatus = call.attempts.at(-1)?.http_status;
  const facts = [
    httpStatus && `HTTP ${httpStatus}`,
    call.attempts.length > 1 && `${call.attempts.length} attempts`,
    call.finished_at && formatDuration(Date.parse(call.finished_at) - Date.parse(call.created_at)),
  ];

  function keepAsSample(): void {
    editor.patch({ sample: jsonText(call.output) });
    toast('Sample reply set. Save to keep it.');
  }

  return (
    <>
      <div className="row wrap" role="status">
        <CallBadges call={call} />
        <span className="grow muted small">{facts.filter(Boolean).join(' · ')}</span>
        {canRead && <Link to={path`/activity/calls/${call.id}`}>Open the call</Link>}
      </div>
      <CallHistory call={call} />
      <ConnectPrompts calls={[call]} />
      {call.error && (
        <Notice tone={call.status === 'unknown' ? 'warning' : 'danger'}>
          {withLabels(call.error.message)}
        </Notice>
      )}
      {call.status === 'awaiting_approval' && canApprove && (
        <Button busy={approving.isPending} onClick={() => approving.mutate()}>
          Approve this call
        </Button>
      )}
      {call.text !== undefined && (
        <UserText text={call.text} isTemplate={trial.tool.result?.type === 'template'} />
      )}
      {call.output !== null && (
        <Captioned caption="Reply">
          <OutputFiles output={call.output} />
          <JsonView label="Reply" value={call.output} maxHeight={200} />
        </Captioned>
      )}
      {call.status === 'succeeded' && !editor.isReadOnly && (
        <div>
          <Button size="small" onClick={keepAsSample}>
            Use as the sample reply
          </Button>
        </div>
      )}
      {call.status === 'succeeded' && <ToldToModel {...trial} call={call} />}
      <Captioned caption="Arguments after defaults">
        <JsonView label="Arguments after defaults" value={call.arguments} maxHeight={160} />
      </Captioned>
    </>
  );
}

function ToldToModel({ tool, call, variables }: Trial): ReactNode {
  const { shown } = usePreview(bodyOfVersion(tool), {
    output: call.output,
    arguments: call.arguments,
    variables,
  });
  return shown?.model_content !== undefined && <ModelText text={shown.model_content} />;
}

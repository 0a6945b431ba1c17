import { type DifyTarget, difyUrl } from '#contracts';
import { isJsonObject, type JsonObject, textOf } from '#json';
import { fillStrictText } from '#placeholders';
import type { AttemptResult } from '../../calls/attempt-result';
import { acknowledged, platformSender, type Success } from './platform';

export const dify = platformSender<DifyTarget>({
  webhookOf: (target) => ({
    type: 'webhook',
    url: difyUrl(target, '/workflows/run'),
    api_key: target.api_key,
    headers: target.headers,
  }),
  wrap: (inputs, { user = 'toolbus' }, { scope, budget }) => ({
    inputs,
    response_mode: 'blocking',
    user: fillStrictText(user, scope, undefined, budget),
  }),
  readSuccess: readRun,
  hints: {
    401: "Check that api_key is the Dify app's own key.",
    404: "Check that url is Dify's API base URL, which ends with /v1.",
  },
});

function readRun(reply: Success): AttemptResult {
  const { output, httpStatus } = reply;
  const run: JsonObject = isJsonObject(output) && isJsonObject(output.data) ? output.data : {};
  const { status = null, outputs, error = null } = run;
  switch (status) {
    case 'succeeded':
    case 'partial-succeeded':
      return isJsonObject(outputs) && Object.keys(outputs).length > 0
        ? { ...reply, output: outputs }
        : acknowledged(reply, 'For a result, end the Dify workflow with a node that has output variables.');
    case 'paused':
      return acknowledged(
        reply,
        'The Dify run waits for a person. To get its result later, give the tool a callback.',
      );
    case 'failed':
    case 'stopped': {
      const message = `The Dify run ended as ${textOf(status)}.`;
      return { kind: 'refused', httpStatus, output: { error }, error: { code: 'flow_failed', message } };
    }
    default: {
      // The body is left out, as the paths in `outputs.hidden` would not fit it.
      const message = 'The reply is not a finished Dify workflow run, or is too long to read.';
      return { kind: 'unknown', httpStatus, error: { code: 'bad_reply', message } };
    }
  }
}

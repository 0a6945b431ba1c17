import { Type } from '@sinclair/typebox';
import { NewFile } from '../internal/file-messages';
import { defineRequest } from '../messaging';
import { defineOperation } from '../operation';
import { AnyObject, Choice, Closed, Id, Name, Nothing } from '../shapes';
import { Tool } from './tools';

/** The argument in which a workflow platform is given its callback URL. */
export const CALLBACK_ARGUMENT = 'callback_url';

export function callbackPath(tenantId: string, callId: string, token: string): string {
  return `/callbacks/${tenantId}/${callId}/${token}`;
}

export const CallbackStatus = Choice(['succeeded', 'failed'], { default: 'succeeded' });

const callbackFields = { tenant_id: Id, call_id: Id, token: Type.String(), status: CallbackStatus };

/** What was posted to a callback URL. The same again is harmless. */
export const SubmitCallback = defineRequest(
  'executor',
  'calls.callback',
  Type.Object({
    ...callbackFields,
    text: Type.String(),
    /** What stands in the output for a body that is a file. `text` is then empty. */
    file: Type.Optional(AnyObject),
  }),
  Nothing,
);

/** Checks a callback whose body is a file before that is read, and says how to store it. */
export const PrepareCallbackFile = defineRequest(
  'executor',
  'calls.prepare_callback_file',
  Type.Object({
    ...callbackFields,
    content_type: Type.Optional(Type.String()),
    content_disposition: Type.Optional(Type.String()),
  }),
  NewFile,
);

export const RefreshToolParameters = defineOperation({
  id: 'tools.refresh_parameters',
  summary: "Save a Dify tool with the parameters of its app's input form",
  method: 'POST',
  path: '/v1/tools/{name}/refresh-parameters',
  owner: 'registry',
  access: ['define'],
  params: Closed({ name: Name }),
  response: Tool,
});

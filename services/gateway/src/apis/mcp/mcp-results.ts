import type { VisibleCall, VisibleFile } from '#contracts';
import { isJsonObject } from '#json';
import { accountsOf, connectUrlsOf } from '../awaited-connections';
import { listedOutputSchema } from './mcp-tools';

const WANTS_CONNECT_URLS = 'toolbus/connect-urls';
export const CALL_URI_PREFIX = 'toolbus://calls/';
/** Hosts hand an image to their model as it is, and models refuse other types. */
const IMAGE_TYPE = /^image\/(png|jpeg|gif|webp)\b/i;
const UNFIT_OUTPUT =
  "The call succeeded, so do not repeat it. It is marked as an error only because its result does not fit the tool's outputSchema.";

/** A request's `_meta`, which the client's application writes, and never its model. */
export type RequestMeta = Record<string, unknown>;

export interface ToolResult {
  content: object[];
  structuredContent?: unknown;
  isError: boolean;
  _meta?: object;
}

/** A call that is still open is an error too, so that no client takes it for done. */
export function resultOf(call: VisibleCall, meta: RequestMeta, isStateless: boolean): ToolResult {
  const { status, output, unmet_schema, files = [] } = call;
  // A client that validates would throw the whole result away, unless it is an error.
  const isUnfit = listedOutputSchema(unmet_schema, isStateless) !== undefined;
  const text = isUnfit ? `${UNFIT_OUTPUT}\n${textOfCall(call)}` : textOfCall(call);
  return {
    content: [{ type: 'text', text }, ...files.map(blockOf)],
    structuredContent: isStateless || isJsonObject(output) ? output : undefined,
    isError: isUnfit || (status !== 'succeeded' && status !== 'dry_run'),
    _meta: metaOf(call, meta),
  };
}

export function errorResult(text: string): ToolResult {
  return { content: [{ type: 'text', text }], isError: true };
}

/** The contents of a call's resource: its text, and then its files. */
export function contentsOf(call: VisibleCall, uri: string, meta: RequestMeta): object[] {
  const files = (call.files ?? []).filter(({ data }) => data !== undefined);
  return [
    { uri, mimeType: 'text/plain', text: textOfCall(call), _meta: metaOf(call, meta) },
    ...files.map(blobOf),
  ];
}

function blockOf(file: VisibleFile): object {
  const { id, media_type: mimeType, size, data } = file;
  if (data === undefined) {
    const text = `The file ${id} (${mimeType}, ${size} bytes) is not included. An application can read it at /v1/files/${id}/content.`;
    return { type: 'text', text };
  }
  if (IMAGE_TYPE.test(mimeType)) return { type: 'image', mimeType, data };
  if (/^audio\//i.test(mimeType)) return { type: 'audio', mimeType, data };
  return { type: 'resource', resource: blobOf(file) };
}

function blobOf({ id, name, media_type, data }: VisibleFile): object {
  const path = name === undefined ? id : `${id}/${encodeURIComponent(name)}`;
  return { uri: `toolbus://files/${path}`, mimeType: media_type, blob: data };
}

/** Some clients show a result's `_meta` to their model, so the links go only to an application that asks for them. */
function metaOf(call: VisibleCall, asked: RequestMeta): object {
  const { id, status, error_code, awaiting_approval, awaiting_connection, trace_id, connections } = call;
  const connect_urls = asked[WANTS_CONNECT_URLS] === true ? connectUrlsOf(connections) : undefined;
  return {
    'toolbus/call': {
      id,
      status,
      error_code,
      awaiting_approval,
      awaiting_connection,
      trace_id,
      connect_urls,
    },
  };
}

function textOfCall(call: VisibleCall): string {
  return (
    call.text ??
    `The call has no result yet: it ${stateOf(call)}. Do not call it again. The resource ${CALL_URI_PREFIX}${call.id} will hold its outcome.`
  );
}

function stateOf({ awaiting_approval, awaiting_connection, connections }: VisibleCall): string {
  if (awaiting_approval.length > 0) return 'awaits approval, and will run by itself once a person gives it';
  if (awaiting_connection.length === 0) return 'is still running';
  return `waits for the user to connect ${accountsOf(connections)}, and will run by itself once they have`;
}

import { ProtocolError, SdkError, SdkErrorCode } from '@modelcontextprotocol/client';
import { fileNotStored, fileSummaryOf, LIMITS, type WorkerCall } from '#contracts';
import { isJsonObject, type Json, JsonError, type JsonObject, parseJson, stringifyJson } from '#json';
import { mcpOutput, needsInput } from '#mcp';
import { ToolbusError } from '../../../../libs/sdk/src/errors';
import type { Files } from '../../../../libs/sdk/src/files/files';
import type { Outcome } from '../../../../libs/sdk/src/tools/run-call';
import type { McpSession } from './mcp-session';

const INTERNAL_ERROR = -32603;
/** The rest of a request is left to the result's token and its list of files. */
const MAX_OUTPUT_BYTES = LIMITS.requestBytes - 16 * 1024;
const MAX_OUTPUT_DEPTH = LIMITS.jsonDepth - 1;
const MAX_CAUSE_CHARS = 1000;

export const NOT_RUNNING: Outcome = { error: { kind: 'busy', message: 'The MCP server is not running.' } };

const TOO_LATE = { code: 'unavailable', message: "It was not uploaded within the call's time." };

interface Uploading {
  files: Files;
  signal: AbortSignal;
}

/** Runs one call on the server. It never rejects. */
export async function outcomeOfCall(
  session: McpSession,
  listedName: string,
  call: WorkerCall,
  uploading: Uploading,
  signal: AbortSignal,
): Promise<Outcome> {
  try {
    return await outcomeOfResult(await session.callTool(listedName, call, signal), call, uploading);
  } catch (error) {
    // A server gives no result for a request that was cancelled, however far it had come.
    if (signal.aborted)
      return unknown(`${(signal.reason as Error).message} The MCP server was told to stop it.`);
    return outcomeOfError(error as Error);
  }
}

async function outcomeOfResult(
  result: JsonObject,
  call: WorkerCall,
  { files, signal }: Uploading,
): Promise<Outcome> {
  if (needsInput(result)) return outcomeWithoutInput(result);
  // Only these are the call's. A server that merely writes a file's id, perhaps at a model's word, gains nothing.
  const uploaded: string[] = [];
  const whole = await mcpOutput(result, {
    readText: (text) => Promise.resolve(valueOfText(text)),
    async storeFile(label, bytes): Promise<JsonObject> {
      try {
        const file = await files.upload(bytes, { ...label, user: call.user, signal });
        uploaded.push(file.id);
        return { file: fileSummaryOf(file) };
      } catch (error) {
        if (signal.aborted) return fileNotStored(label, TOO_LATE);
        const code = error instanceof ToolbusError ? error.code : 'internal';
        return fileNotStored(label, { code, message: (error as Error).message });
      }
    },
  });
  const error = { kind: 'refused', message: 'The tool reported an error.' } as const;
  return { output: sendable(whole), files: uploaded, ...(result.isError === true && { error }) };
}

/**
 * A result that Toolbus refused would fail a call that has had its effect. None of such a one is kept, since hidden
 * paths could not be taken out of a part.
 */
function sendable(output: Json): Json {
  const text = stringifyJson(output);
  if (Buffer.byteLength(text) > MAX_OUTPUT_BYTES)
    return `[cut: the result is longer than ${MAX_OUTPUT_BYTES} bytes]`;
  return parsed(text, MAX_OUTPUT_DEPTH) === undefined
    ? `[cut: the result is nested more than ${MAX_OUTPUT_DEPTH} levels deep]`
    : output;
}

function outcomeWithoutInput({ inputRequests }: JsonObject): Outcome {
  if (!isJsonObject(inputRequests) || Object.keys(inputRequests).length === 0)
    return unknown('The MCP server kept putting off its result.');
  const message = 'The MCP server asks for input before it goes on, which Toolbus cannot give.';
  return { output: inputRequests, files: [], error: { kind: 'refused', message } };
}

function valueOfText(text: string): Json {
  // It may become an item of a list.
  const value = text === '' ? null : parsed(text, MAX_OUTPUT_DEPTH - 1);
  return value === undefined ? text : value;
}

function parsed(text: string, maxDepth: number): Json | undefined {
  try {
    return parseJson(text, { maxDepth });
  } catch (error) {
    if (error instanceof JsonError) return undefined;
    throw error;
  }
}

function outcomeOfError(error: Error): Outcome {
  const cause = error.message.slice(0, MAX_CAUSE_CHARS).toWellFormed();
  if (error instanceof ProtocolError) {
    const { code } = error;
    const message = `The MCP server answered with the error ${code}.`;
    const kind = code === INTERNAL_ERROR ? 'crashed' : 'refused';
    return { output: { code, message: cause }, files: [], error: { kind, message } };
  }
  const code = error instanceof SdkError ? error.code : undefined;
  if (code === SdkErrorCode.ConnectionClosed) return unknown('The MCP server ended during the call.');
  return unknown(`The MCP server's result cannot be read: ${cause}`);
}

function unknown(message: string): Outcome {
  return { error: { kind: 'unknown', message } };
}

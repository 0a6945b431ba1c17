import { type ErrorCode, ToolbusError } from '#sdk/errors';
import { formatBytes } from '../kit/format';

/** The API's advice names its fields, which have labels here. */
const ADVICE = [
  ['Set replace to true, or give a tool_prefix.', 'Choose Replace, or give its tools a prefix.'],
  [' (spend_micros_per_month)', ''],
  ['Set base_url.', 'Fill in Base URL.'],
  ['use document_headers', 'use the headers for fetching the document'],
] as const;

const RATE = /limit requests_per_minute of (\d+)/;
const NO_ROOM = /limit storage_bytes of (\d+) has no room for a file of (\d+) bytes, as (\d+) are/;

export function withLabels(message: string): string {
  const size = (digits: string): string => formatBytes(Number(digits));
  return ADVICE.reduce((text, [advice, reworded]) => text.replace(advice, reworded), message)
    .replace(RATE, 'limit of $1 requests a minute')
    .replace(
      NO_ROOM,
      (_, limit, file, used) =>
        `storage of ${size(limit)} has no room for a file of ${size(file)}, with ${size(used)}`,
    );
}

export function messageOf(error: unknown): string {
  return withLabels(error instanceof Error ? error.message : String(error));
}

export function hasCode(error: unknown, code: ErrorCode): boolean {
  return error instanceof ToolbusError && error.code === code;
}

export function isRefusedByLimit(error: unknown): boolean {
  return (['budget_exceeded', 'plan_limit', 'rate_limited'] as const).some((code) => hasCode(error, code));
}

/** What a refusal says of one field, such as `target.url` or `tools[0]`, and of all that is inside it. */
export function fieldError(error: unknown, name: string): string | undefined {
  if (!(error instanceof ToolbusError)) return undefined;
  const sentences = error.errors.flatMap(({ field, message }) => {
    const ended = withLabels(message).replace(/\.?$/, '.');
    if (field === name) return [ended.charAt(0).toUpperCase() + ended.slice(1)];
    const isInside = field.startsWith(`${name}.`) || field.startsWith(`${name}[`);
    return isInside ? [`${field.slice(name.length).replace(/^\./, '')} ${ended}`] : [];
  });
  return sentences.join(' ') || undefined;
}

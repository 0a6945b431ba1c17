import { createHmac } from 'node:crypto';
import { LIMITS, ToolbusError, type WebhookTarget } from '#contracts';
import { entriesOf, isJsonObject, type Json, objectOf, ownValue, stringifyJson, textOf } from '#json';
import { UnsendableCall } from '../../calls/failures';
import type { CallContext } from '../target';
import { type BodyPiece, type Field, multipartPieces } from './multipart';
import { counted, percentEncoded, styledPairs } from './styles';

interface WrittenBody {
  contentType: string;
  /** A list where it holds files. */
  content: string | BodyPiece[];
}

type BodyContext = Partial<Pick<CallContext, 'budget' | 'files' | 'signingSecret' | 'idempotencyKey'>>;

export function writeBody(target: WebhookTarget, value: Json, call: BodyContext): WrittenBody {
  const { budget, files } = call;
  const file = files?.fileOf(value);
  if (file) return { contentType: file.media_type, content: [file] };

  const { placements, body } = target;
  const format =
    target.body_format ?? (files?.areIn(value) && leavesFormatOpen(target) ? 'multipart' : 'json');
  const written = (contentType: string, text: string): WrittenBody => ({
    contentType,
    content: files?.withIds(text) ?? text,
  });
  if (format === 'text' || format === 'binary') return written('text/plain; charset=utf-8', textOf(value));
  if (format === 'json' && !placements) return written('application/json', stringifyJson(value));
  // A template names its own fields.
  const fields =
    isJsonObject(value) &&
    fieldsOf(entriesOf(counted(value, budget)), body === undefined ? placements : undefined);
  if (format === 'json') {
    const renamed = fields ? objectOf(fields.map(([name, item]) => [name, item])) : value;
    return written('application/json', stringifyJson(renamed));
  }
  if (!fields) throw new UnsendableCall('invalid_arguments', 'The body is a form, so it must be an object.');
  if (format !== 'form') return multipart(fields, call);
  const pairs = fields.flatMap((field) => styledPairs(...field, percentEncoded, budget));
  return written('application/x-www-form-urlencoded', pairs.map((pair) => pair.join('=')).join('&'));
}

function leavesFormatOpen({ body, retell, headers = {} }: WebhookTarget): boolean {
  return body === undefined && !retell && !Object.keys(headers).some((name) => /^content-type$/i.test(name));
}

function fieldsOf(entries: [string, Json][], placements: WebhookTarget['placements'] = {}): Field[] {
  const renamed = new Set(
    Object.values(placements).flatMap((each) => (each.in === 'body' && each.name) || []),
  );
  return entries.map(([argument, value]) => {
    const placement = ownValue(placements, argument);
    // It would overwrite the declared argument, which may be hidden.
    if (!placement && renamed.has(argument)) {
      throw new UnsendableCall('invalid_arguments', `"${argument}" is not a parameter of the tool.`);
    }
    return [placement?.name ?? argument, value, placement ?? {}];
  });
}

function multipart(fields: Field[], call: BodyContext): WrittenBody {
  const { budget, files, signingSecret = '', idempotencyKey } = call;
  // Every attempt sends the same bytes, and whoever wrote an argument or a file cannot know the boundary.
  const boundary = createHmac('sha256', signingSecret).update(`boundary.${idempotencyKey}`).digest('hex');
  const pieces = multipartPieces(fields, boundary, budget, files);
  checkFileLimits(pieces);
  return {
    contentType: `multipart/form-data; boundary=${boundary}`,
    content: pieces.length > 1 ? pieces : (pieces[0] as string),
  };
}

function checkFileLimits(pieces: BodyPiece[]): void {
  const { filesPerCall, requestFilesBytes } = LIMITS;
  const files = pieces.filter((piece) => typeof piece !== 'string');
  const bytes = files.reduce((sum, { size }) => sum + size, 0);
  if (files.length <= filesPerCall && bytes <= requestFilesBytes) return;
  const detail = `A request may hold ${filesPerCall} files, of ${requestFilesBytes} bytes in all.`;
  throw new ToolbusError('too_large', detail);
}

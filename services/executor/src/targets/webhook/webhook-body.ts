import { randomUUID } from 'node:crypto';
import type { Placement, WebhookTarget } from '#contracts';
import { entriesOf, isJsonObject, type Json, objectOf, ownValue, stringifyJson, textOf } from '#json';
import type { InsertBudget } from '#placeholders';
import { UnsendableCall } from '../../calls/failures';
import { counted, percentEncoded, repeated, styledPairs, verbatim } from './styles';

interface WrittenBody {
  contentType: string;
  text: string;
}

type Field = [name: string, value: Json, placement: Partial<Placement>];

export function writeBody(target: WebhookTarget, value: Json, budget?: InsertBudget): WrittenBody {
  const { body_format = 'json', placements, body } = target;
  if (body_format === 'text') return { contentType: 'text/plain; charset=utf-8', text: textOf(value) };
  if (body_format === 'json' && !placements)
    return { contentType: 'application/json', text: stringifyJson(value) };
  // A template names its own fields.
  const fields =
    isJsonObject(value) &&
    fieldsOf(entriesOf(counted(value, budget)), body === undefined ? placements : undefined);
  if (body_format === 'json') {
    const renamed = fields ? objectOf(fields.map(([name, item]) => [name, item])) : value;
    return { contentType: 'application/json', text: stringifyJson(renamed) };
  }
  if (!fields) throw new UnsendableCall('invalid_arguments', 'The body is a form, so it must be an object.');
  return body_format === 'form' ? urlEncoded(fields, budget) : multipart(fields, budget);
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

function urlEncoded(fields: Field[], budget?: InsertBudget): WrittenBody {
  const pairs = fields.flatMap((field) => styledPairs(...field, percentEncoded, budget));
  return {
    contentType: 'application/x-www-form-urlencoded',
    text: pairs.map((pair) => pair.join('=')).join('&'),
  };
}

function multipart(fields: Field[], budget?: InsertBudget): WrittenBody {
  const boundary = randomUUID();
  const parts = fields
    .flatMap((field) => styledPairs(...field, verbatim, budget))
    .map(([name, text]) => {
      const quoted = name.replace(/["\r\n]/g, percentEncoded);
      // Each part repeats its header, which can be a hundred times as long as its value.
      const header = `--${boundary}\r\nContent-Disposition: form-data; name="${quoted}"\r\n\r\n`;
      return `${repeated(header, budget)}${text}\r\n`;
    });
  return {
    contentType: `multipart/form-data; boundary=${boundary}`,
    text: `${parts.join('')}--${boundary}--\r\n`,
  };
}

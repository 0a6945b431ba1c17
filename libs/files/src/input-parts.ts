import { type InputPart, invalidField } from '#contracts';

const BASE64 = /^[A-Za-z0-9+/]*={0,2}$/;

/** Gives each part with exactly the fields of its form. */
export function checkedParts(parts: InputPart[], field: string): InputPart[] {
  return parts.map((part, index) => (part.type === 'text' ? textPart : filePart)(part, `${field}[${index}]`));
}

function textPart(part: InputPart, field: string): InputPart {
  const stray = (['file_id', 'media_type', 'data', 'name'] as const).find((name) => part[name] !== undefined);
  if (stray) throw invalidField(`${field}.${stray}`, 'belongs to a part of the type "file"');
  if (part.text === undefined) throw invalidField(`${field}.text`, 'is required');
  return { type: 'text', text: part.text };
}

function filePart({ text, file_id, media_type, data, name }: InputPart, field: string): InputPart {
  if (text !== undefined) throw invalidField(`${field}.text`, 'belongs to a part of the type "text"');
  if (file_id !== undefined) {
    if (data !== undefined) throw invalidField(`${field}.data`, 'cannot be given with file_id');
    // A part that was read also has the file's type and name, which are the stored file's to say.
    return { type: 'file', file_id: file_id.toLowerCase() };
  }
  if (data === undefined) throw invalidField(field, 'needs a file_id, or a media_type and data');
  if (media_type === undefined) throw invalidField(`${field}.media_type`, 'is required with data');
  assertBase64(data, `${field}.data`);
  return { type: 'file', media_type, data, ...(name !== undefined && { name }) };
}

/** Node's decoder skips what it cannot read, which would store other bytes than were meant. */
export function assertBase64(data: string, field: string): void {
  if (data.length % 4 === 0 && BASE64.test(data)) return;
  throw invalidField(
    field,
    data.startsWith('data:')
      ? 'must be base64 alone, without the "data:...;base64," of a URL'
      : 'must be base64: only A-Z, a-z, 0-9, "+" and "/", padded with "=", and with no line breaks',
  );
}

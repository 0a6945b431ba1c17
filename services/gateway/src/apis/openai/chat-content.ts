import { type Static, type TString, Type } from '@sinclair/typebox';
import {
  type ChatMessage,
  FileName,
  Id,
  type InputPart,
  invalidField,
  LIMITS,
  MediaType,
  Nullable,
} from '#contracts';
import { assertBase64 } from '#files';
import { partsIn } from '../../files/parts';

const Text = Type.String();
const OptionalText = Type.Optional(Nullable(Text));

export const OpenAiPart = Type.Object({
  type: Text,
  text: Type.Optional(Text),
  refusal: Type.Optional(Text),
  image_url: Type.Optional(Type.Union([Type.Object({ url: Text }), Text, Type.Null()])),
  file: Type.Optional(
    Nullable(Type.Object({ file_data: OptionalText, file_id: OptionalText, filename: OptionalText })),
  ),
  input_audio: Type.Optional(Nullable(Type.Object({ data: Text, format: Text }))),
});
type OpenAiPart = Static<typeof OpenAiPart>;

const AUDIO_TYPES = new Map([
  ['wav', 'audio/wav'],
  ['mp3', 'audio/mpeg'],
]);
const DATA_URL_START = /^data:([^,]{0,512});base64,/i;

const [isMediaType, isFileName, isId] = [MediaType, FileName, Id].map(testOf) as [Test, Test, Test];
type Test = (text: string) => boolean;

function testOf({ pattern = '' }: TString): Test {
  const expression = new RegExp(pattern, 'u');
  return (text) => expression.test(text);
}

export function readContent(
  given: string | OpenAiPart[],
  takesFiles: boolean,
  field: string,
): Pick<ChatMessage, 'content' | 'parts'> {
  if (typeof given === 'string') return { content: given };
  const parts = given.map((part, index) => readPart(part, takesFiles, `${field}[${index}]`));
  const content = parts.flatMap(({ text }) => text ?? []).join('\n');
  if (parts.every(({ type }) => type === 'text')) return { content };
  if (parts.length > LIMITS.partsPerMessage)
    throw invalidField(field, `must have at most ${LIMITS.partsPerMessage} parts.`);
  return { content, parts };
}

export function base64CharsIn(messages: ChatMessage[]): number {
  return partsIn({ messages }).reduce((sum, { data = '' }) => sum + data.length, 0);
}

function readPart(part: OpenAiPart, takesFiles: boolean, field: string): InputPart {
  const { type, image_url, file, input_audio } = part;
  const text = type === 'text' || type === 'refusal' ? part[type] : undefined;
  if (text !== undefined) return { type: 'text', text };
  if (!takesFiles)
    throw invalidField(field, 'must be {"type": "text", "text": ...}: only a user\'s message takes files.');
  if (type === 'image_url' && image_url)
    return readDataUrl(typeof image_url === 'string' ? image_url : image_url.url, `${field}.image_url.url`);
  if (type === 'file' && file) return readFile(file, `${field}.file`);
  if (type === 'input_audio' && input_audio) return readAudio(input_audio, `${field}.input_audio`);
  throw invalidField(
    field,
    'must have the type text, image_url, file or input_audio, and a field of that name.',
  );
}

function readDataUrl(url: string, field: string): InputPart {
  const [start, media_type = ''] = DATA_URL_START.exec(url) ?? [];
  if (!start || !isMediaType(media_type)) {
    const form = 'must be a data URL, such as "data:image/png;base64,...".';
    throw invalidField(field, /^https?:/i.test(url) ? `${form} Toolbus fetches no remote URL.` : form);
  }
  const data = url.slice(start.length);
  assertBase64(data, field);
  return { type: 'file', media_type, data };
}

function readFile(
  { file_data, file_id, filename }: NonNullable<OpenAiPart['file']>,
  field: string,
): InputPart {
  if (!file_data === !file_id) throw invalidField(field, 'needs file_data or file_id, and not both.');
  if (file_id) {
    if (!isId(file_id)) throw invalidField(`${field}.file_id`, 'must be an id from POST /v1/files.');
    return { type: 'file', file_id: file_id.toLowerCase() };
  }
  if (filename && !isFileName(filename))
    throw invalidField(`${field}.filename`, `must have ${FileName.description}.`);
  return { ...readDataUrl(file_data!, `${field}.file_data`), ...(filename && { name: filename }) };
}

function readAudio({ data, format }: NonNullable<OpenAiPart['input_audio']>, field: string): InputPart {
  const media_type = AUDIO_TYPES.get(format);
  if (!media_type) throw invalidField(`${field}.format`, 'must be "wav" or "mp3".');
  assertBase64(data, `${field}.data`);
  return { type: 'file', media_type, data };
}

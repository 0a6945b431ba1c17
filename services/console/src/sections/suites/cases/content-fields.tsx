import { Paperclip } from 'lucide-react';
import { type ReactNode, useEffect, useEffectEvent } from 'react';
import { type Content, type InputPart, LIMITS } from '#contracts';
import { useAction } from '../../../api';
import { dataUrlOf } from '../../../files/data-url';
import { ErrorNotice, FileButton, formatBytes, TextArea } from '../../../kit';
import { Removable } from './expectation-fields';

/** A case holds its files as base64, and its whole suite must fit one request. */
const MAX_FILE_BYTES = (LIMITS.requestBytes * 3) / 4;

interface ContentProps {
  label: string;
  value: Content | undefined;
  error?: string;
  /** Only a user's message can hold files. */
  takesFiles: boolean;
  onChange: (value: Content) => void;
}

export function ContentFields({ label, value = '', error, takesFiles, onChange }: ContentProps): ReactNode {
  const parts = editablePartsOf(value);
  const lastText = parts.findLastIndex(isText);
  const change = (next: InputPart[]): void => onChange(contentOf(next));
  const attach = useAction(filePartOf, { refresh: [], inlineError: true });
  // Not `onSuccess`, which would also run after this message was removed, and write it back.
  const add = useEffectEvent((part: InputPart) => change(parts.toSpliced(lastText, 0, part)));
  useEffect(() => attach.data && add(attach.data), [attach.data]);
  return (
    <>
      {parts.map((part, index) =>
        isText(part) ? (
          <TextArea
            key={index}
            label={label}
            rows={2}
            value={part.text ?? ''}
            error={index === lastText ? error : undefined}
            onChange={(text) => change(parts.with(index, { ...part, text }))}
          />
        ) : (
          <Removable
            key={index}
            label={`file ${index + 1}`}
            onRemove={() => change(parts.toSpliced(index, 1))}
          >
            <p className="field-label">
              File <span>{[part.name, part.media_type].filter(Boolean).join(' · ')}</span>
            </p>
          </Removable>
        ),
      )}
      <ErrorNotice error={attach.error} />
      {takesFiles && (
        <div>
          <FileButton
            size="small"
            icon={Paperclip}
            busy={attach.isPending}
            disabled={parts.length >= LIMITS.partsPerMessage}
            onChoose={([file]) => file && attach.mutate(file)}
          >
            Add file
          </FileButton>
        </div>
      )}
    </>
  );
}

function isText({ type }: InputPart): boolean {
  return type === 'text';
}

/** There is always a text to type in. */
function editablePartsOf(content: Content): InputPart[] {
  if (typeof content === 'string') return [{ type: 'text', text: content }];
  return content.some(isText) ? content : [...content, { type: 'text', text: '' }];
}

function contentOf(parts: InputPart[]): Content {
  const [before, last] = [parts.slice(0, -1), parts.at(-1)!];
  if (!isText(last) || before.some(isText)) return parts;
  if (before.length === 0) return last.text ?? '';
  return last.text ? parts : before;
}

async function filePartOf(file: File): Promise<InputPart> {
  if (file.size > MAX_FILE_BYTES)
    throw new Error(
      `${file.name} is too large. A suite holds ${formatBytes(MAX_FILE_BYTES)} of files at most.`,
    );
  const address = await dataUrlOf(file);
  const [, data = ''] = address.split(';base64,');
  return { type: 'file', name: file.name, media_type: file.type || 'application/octet-stream', data };
}

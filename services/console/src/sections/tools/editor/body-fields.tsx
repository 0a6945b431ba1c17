import type { ReactNode } from 'react';
import { mergeObjects, textOf, withoutKeys } from '#json';
import { SelectField } from '../../../kit';
import { fieldsOf } from '../forms/schema-fields';
import type { Editor } from './use-editor';

const FORMATS = [
  { value: '', label: 'JSON' },
  { value: 'form', label: 'A form' },
  { value: 'multipart', label: 'A multipart form, with files' },
  { value: 'binary', label: 'One file' },
  { value: 'none', label: 'None' },
];

function bodyOfFile(parameter: string): string {
  return `{input.${parameter}}`;
}

/** How a webhook's body is written. */
export function BodyFields({ editor: { form, body, patch, errorAt } }: { editor: Editor }): ReactNode {
  const { endpoint } = form;
  const format = textOf(endpoint.body_format ?? '');
  const fields = fieldsOf(body.parameters ?? {});
  const files = fields
    .filter(({ kind }) => kind === 'file')
    .map(({ name }) => ({ value: bodyOfFile(name), label: name }));
  const hasFiles = fields.some(({ kind }) => kind === 'file' || kind === 'files');
  const sendsFiles = format === 'multipart' || format === 'binary';

  function choose(next: string): void {
    const rest = withoutKeys(
      endpoint,
      [format, next].includes('binary') ? ['body_format', 'body'] : ['body_format'],
    );
    const file = next === 'binary' ? files[0] : undefined;
    patch({ endpoint: mergeObjects(rest, next ? { body_format: next } : {}, file && { body: file.value }) });
  }

  return (
    <div className="columns">
      <SelectField
        label="Body"
        options={FORMATS}
        value={format === 'json' ? '' : format}
        hint={
          hasFiles &&
          !sendsFiles &&
          "This sends only a file's id. For its bytes, choose a multipart form or one file."
        }
        error={errorAt('target.body_format') ?? (format === 'binary' ? undefined : errorAt('target.body'))}
        onChange={choose}
      />
      {format === 'binary' && (
        <SelectField
          label="File to send"
          placeholder="Choose a parameter"
          options={files}
          value={textOf(endpoint.body ?? '')}
          hint={
            files.length > 0
              ? 'Put any other argument in the URL or a header, as {input.name}.'
              : 'Give a parameter the type file first.'
          }
          error={errorAt('target.body')}
          onChange={(value) => patch({ endpoint: mergeObjects(endpoint, { body: value }) })}
        />
      )}
    </div>
  );
}

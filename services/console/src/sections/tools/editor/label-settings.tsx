import type { ReactNode } from 'react';
import type { ToolAnnotations } from '#contracts';
import { unlessEmpty } from '../../../definitions/emptiness';
import { Card, SelectField, TextArea, TextField } from '../../../kit';
import type { Editor } from './use-editor';

const HINTS = [
  ['read_only', 'Only reads'],
  ['destructive', 'May destroy data'],
  ['open_world', 'Reaches the open world'],
] as const;

const ANSWERS = [
  { value: '', label: 'Not stated' },
  { value: 'true', label: 'Yes' },
  { value: 'false', label: 'No' },
];

export function LabelSettings({ editor: { form, patch, errorAt } }: { editor: Editor }): ReactNode {
  const { annotations } = form.rest;
  const annotate = (fields: ToolAnnotations): void =>
    patch({ rest: { ...form.rest, annotations: unlessEmpty({ ...annotations, ...fields }) } });
  return (
    <Card title="Tags and annotations">
      <TextArea
        label="Tags"
        optional
        rows={3}
        hint="One on each line. An agent's pattern tag:NAME takes in every tool with that tag."
        value={form.tags ?? ''}
        error={errorAt('tags')}
        onChange={(tags) => patch({ tags })}
      />
      <TextField
        label="Title"
        optional
        value={annotations?.title ?? ''}
        error={errorAt('annotations.title')}
        onChange={(title) => annotate({ title: title || undefined })}
      />
      <div className="columns">
        {HINTS.map(([hint, label]) => (
          <SelectField
            key={hint}
            label={label}
            options={ANSWERS}
            value={String(annotations?.[hint] ?? '')}
            onChange={(answer) => annotate({ [hint]: answer ? answer === 'true' : undefined })}
          />
        ))}
      </div>
      <p className="field-hint">
        The title and these hints are for MCP clients. They change nothing in how a call is run.
      </p>
    </Card>
  );
}

import { Plus, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { LIMITS } from '#contracts';
import { Button, Card, IconButton, TextField } from '../../../kit';
import { JsonField } from './json-field';
import type { ExampleForm } from './tool-form';
import type { Editor } from './use-editor';

export function ExamplesCard({ editor }: { editor: Editor }): ReactNode {
  const { examples = [] } = editor.form;
  const set = (changed: ExampleForm[]): void =>
    editor.patch({ examples: changed.length > 0 ? changed : undefined });
  const add = (
    <Button
      size="small"
      icon={Plus}
      disabled={examples.length >= LIMITS.examplesPerTool}
      onClick={() => set([...examples, { input: '', arguments: '{}' }])}
    >
      Add example
    </Button>
  );
  return (
    <Card title="Examples" actions={add}>
      {examples.length === 0 && (
        <p className="muted">Show the model a good call, such as the form of an id or a date.</p>
      )}
      {examples.map((example, index) => (
        <div key={index} className="stack tight" role="group" aria-label={`Example ${index + 1}`}>
          <div className="row between">
            <h3>Example {index + 1}</h3>
            <IconButton
              label={`Remove example ${index + 1}`}
              icon={X}
              size="small"
              onClick={() => set(examples.toSpliced(index, 1))}
            />
          </div>
          <TextField
            label="The user says"
            optional
            value={example.input}
            error={editor.errorAt(`examples[${index}].input`)}
            onChange={(input) => set(examples.with(index, { ...example, input }))}
          />
          <JsonField
            editor={editor}
            field={`examples[${index}].arguments`}
            label="Arguments"
            minHeight={60}
            value={example.arguments}
            onChange={(text) => set(examples.with(index, { ...example, arguments: text }))}
          />
        </div>
      ))}
    </Card>
  );
}

import { type ReactNode, useState } from 'react';
import { TOOL_DEFAULTS } from '#contracts';
import { isOutputPath } from '#placeholders';
import { faultOfName, PLACEHOLDER_KEY } from '../../../definitions/names';
import { Button, Card, KeyValueEditor, NumberField, Switch, TextField } from '../../../kit';
import { Disclosure } from '../disclosure';
import styles from '../tools.module.css';
import { JsonField } from './json-field';
import { isInside, pathsInSchema, pathsInValue } from './output-paths';
import { SampleField } from './sample-field';
import type { Editor } from './use-editor';

const MOST_LISTED = 200;

export function OutputSettings({ editor }: { editor: Editor }): ReactNode {
  const { form, body, patch, errorAt } = editor;
  const { hidden } = form;
  const known = [...pathsInValue(body.mock?.output), ...pathsInSchema(body.outputs?.schema)];
  const paths = [...new Set([...known.slice(0, MOST_LISTED), ...hidden])];

  function rowOf(path: string): ReactNode {
    const isInHidden = hidden.some((parent) => isInside(path, parent));
    return (
      <div key={path} className="row between">
        <span className={`mono ${styles.wrapped}`}>{path}</span>
        <Switch
          label={`Show output ${path} to the model`}
          hideLabel
          disabled={isInHidden}
          checked={!isInHidden && !hidden.includes(path)}
          onChange={(isVisible) =>
            patch({ hidden: isVisible ? hidden.filter((each) => each !== path) : [...hidden, path] })
          }
        />
      </div>
    );
  }

  return (
    <Card title="Outputs" description="A hidden field still reaches the user, templates and variables.">
      {paths.length === 0 ? (
        <p className="muted">Enter a sample reply, or keep one from a test, to list its fields here.</p>
      ) : (
        <div className="stack tight">
          <div className="row between muted small" aria-hidden>
            <span>Field</span>
            <span>Visible to model</span>
          </div>
          {paths.map(rowOf)}
        </div>
      )}
      <PathAdder
        error={errorAt('outputs.hidden')}
        onAdd={(path) => patch({ hidden: [...new Set([...hidden, path])] })}
      />
      <SampleField editor={editor} />
      <Disclosure
        title="Variables, schema and length"
        reveal={form.variables.length > 0 || form.outputSchema !== '' || form.maxChars !== undefined}
      >
        <KeyValueEditor
          label="Variables to set from the reply"
          noun="variable"
          valuePlaceholder="customer.id"
          pairs={form.variables}
          errorOf={(name) =>
            errorAt(`outputs.variables.${name}`) ??
            (name &&
              faultOfName(name.trim(), PLACEHOLDER_KEY, [])?.replace(
                'Use',
                'For {vars.name} to read it, name it with',
              ))
          }
          onChange={(variables) => patch({ variables })}
        />
        <JsonField
          editor={editor}
          field="outputs.schema"
          label="Schema of the reply"
          optional
          hint="A reply that does not match fails the call."
          minHeight={60}
          value={form.outputSchema}
          onChange={(outputSchema) => patch({ outputSchema })}
        />
        <NumberField
          label="Most characters that the model reads"
          placeholder={String(TOOL_DEFAULTS.max_chars)}
          value={form.maxChars}
          error={errorAt('outputs.max_chars')}
          onChange={(maxChars) => patch({ maxChars })}
        />
      </Disclosure>
    </Card>
  );
}

function PathAdder({ error, onAdd }: { error?: string; onAdd: (path: string) => void }): ReactNode {
  const [typed, setTyped] = useState('');
  const path = typed.trim();
  function add(): void {
    if (!isOutputPath(path)) return;
    onAdd(path);
    setTyped('');
  }
  return (
    <div className="row">
      <div className="grow">
        <TextField
          label="Another field to hide"
          hideLabel
          mono
          placeholder="Another field, such as items[].cost"
          value={typed}
          error={error}
          onChange={setTyped}
          onKeyDown={({ key }) => key === 'Enter' && add()}
        />
      </div>
      <Button disabled={!isOutputPath(path)} onClick={add}>
        Hide field
      </Button>
    </div>
  );
}

import { Sparkles } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { DraftedTool } from '#contracts';
import { parametersOf } from '../../../definitions/parameters';
import { Badge, Button, Card, Segmented, TextArea, TextField } from '../../../kit';
import { jsonIn } from '../forms/faults';
import { propertiesOf } from '../forms/schema-fields';
import styles from '../tools.module.css';
import { DescribeDialog } from './describe-dialog';
import { ExamplesCard } from './examples-card';
import { JsonField } from './json-field';
import { fitsRows, ParameterRows } from './parameter-rows';
import { jsonText } from './tool-form';
import type { Editor } from './use-editor';

export function ParametersStep({ editor }: { editor: Editor }): ReactNode {
  const { form, patch, errorAt, isNew, inherited } = editor;
  const schema = jsonIn(form.parameters);
  const [view, setView] = useState(fitsRows(schema) ? 'fields' : 'schema');
  const [isDescribing, setDescribing] = useState(false);
  const showsRows = view === 'fields' && fitsRows(schema);

  function take({ name, description, parameters, mock }: DraftedTool): void {
    const names = propertiesOf(parameters).map(([each]) => each);
    patch({
      name: form.name || name,
      description,
      parameters: jsonText(parameters),
      sample: jsonText(mock.output),
      inputs: form.inputs.filter((input) => names.includes(input.name)),
    });
  }

  const describe = (
    <Button size="small" icon={Sparkles} onClick={() => setDescribing(true)}>
      Describe it in words
    </Button>
  );
  const views = [
    { value: 'fields', label: 'Fields', disabled: !fitsRows(schema) },
    { value: 'schema', label: 'JSON Schema' },
  ];
  return (
    <>
      <Card title="What it does" actions={describe}>
        {isNew && (
          <TextField
            label="Name"
            mono
            autoFocus
            placeholder="get_order"
            value={form.name}
            error={errorAt('name')}
            onChange={(name) => patch({ name: name.replaceAll(' ', '_') })}
          />
        )}
        <TextArea
          label="Description"
          rows={2}
          placeholder="The model reads this to decide when to call the tool"
          value={form.description}
          error={errorAt('description')}
          onChange={(description) => patch({ description })}
        />
      </Card>
      <Card
        title="Parameters"
        actions={
          <Segmented
            label="View"
            options={views}
            value={showsRows ? 'fields' : 'schema'}
            onChange={setView}
          />
        }
      >
        {showsRows && inherited ? (
          <>
            <p className="muted">
              It follows the parameters of the {form.source} {form.callee}.
            </p>
            <ul aria-label="Parameters" className={`stack tight ${styles.effects}`}>
              {parametersOf(inherited).map(({ name, type, required, description }) => (
                <li key={name} className="row wrap">
                  <span className="mono">{name}</span>
                  {type && <Badge>{type}</Badge>}
                  {required && <Badge tone="accent">Required</Badge>}
                  <span className="muted">{description}</span>
                </li>
              ))}
            </ul>
            <div>
              <Button size="small" onClick={() => patch({ parameters: jsonText(inherited) })}>
                Copy them here to edit
              </Button>
            </div>
          </>
        ) : showsRows ? (
          <ParameterRows editor={editor} schema={schema} />
        ) : (
          <JsonField
            editor={editor}
            field="parameters"
            label="Schema of the parameters"
            hideLabel
            value={form.parameters}
            onChange={(parameters) => patch({ parameters })}
          />
        )}
      </Card>
      <ExamplesCard editor={editor} />
      <DescribeDialog open={isDescribing} onOpenChange={setDescribing} onDrafted={take} />
    </>
  );
}

import type { EditorView } from '@codemirror/view';
import { Bot, LayoutTemplate, MoveRight } from 'lucide-react';
import { type ReactNode, useRef } from 'react';
import type { Result } from '#contracts';
import { solePlaceholder } from '#placeholders';
import { Button, Card, type Option, RadioCards } from '../../../kit';
import { CodeEditor } from '../../../kit/code-editor';
import { propertiesOf } from '../forms/schema-fields';
import { pathsInValue } from './output-paths';
import { SampleField } from './sample-field';
import type { Editor } from './use-editor';

const MOST_SUGGESTIONS = 16;

const RESULTS: Option<Result['type']>[] = [
  { value: 'model', label: 'Model', icon: Bot, description: 'The model reads the reply and answers.' },
  { value: 'direct', label: 'Direct', icon: MoveRight, description: 'The reply goes straight to the user.' },
  {
    value: 'template',
    label: 'Template',
    icon: LayoutTemplate,
    description: 'The reply fills in your text.',
  },
];

export function ResultStep({ editor }: { editor: Editor }): ReactNode {
  const { resultType = 'model' } = editor.form;
  return (
    <Card title="What happens with the reply">
      <RadioCards
        label="Result"
        hideLabel
        options={RESULTS}
        value={resultType}
        onChange={(next) => editor.patch({ resultType: next })}
      />
      {resultType === 'template' && <TemplateField editor={editor} />}
      <SampleField editor={editor} />
    </Card>
  );
}

function TemplateField({ editor }: { editor: Editor }): ReactNode {
  const view = useRef<EditorView>(null);
  const { mock, parameters } = editor.body;
  const suggestions = [
    ...pathsInValue(mock?.output).map((path) => `{${path.replaceAll('[]', '[0]')}}`),
    ...propertiesOf(editor.inherited ?? parameters).map(([name]) => `{input.${name}}`),
  ].filter(solePlaceholder);

  function insert(placeholder: string): void {
    view.current?.dispatch(view.current.state.replaceSelection(placeholder));
    view.current?.focus();
  }

  return (
    <div className="stack tight">
      <CodeEditor
        label="Template text"
        prose
        minHeight={84}
        placeholder="Your order is {status}."
        hint="Markdown, with {field} from the reply, {input.name} and {vars.name}."
        readOnly={editor.isReadOnly}
        value={editor.form.template}
        error={editor.errorAt('result.template')}
        onChange={(template) => editor.patch({ template })}
        onReady={(ready) => (view.current = ready)}
      />
      <div className="row wrap" role="group" aria-label="Insert a placeholder">
        {suggestions.slice(0, MOST_SUGGESTIONS).map((placeholder) => (
          <Button key={placeholder} size="small" className="mono" onClick={() => insert(placeholder)}>
            {placeholder}
          </Button>
        ))}
      </div>
    </div>
  );
}

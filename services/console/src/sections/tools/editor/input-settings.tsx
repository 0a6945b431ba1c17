import type { ReactNode } from 'react';
import { named, namesOf } from '../../../definitions/library';
import { parametersOf } from '../../../definitions/parameters';
import { ValueField } from '../../../definitions/value-field';
import { Card, Switch } from '../../../kit';
import type { InputForm } from './tool-form';
import type { Editor } from './use-editor';

export function InputSettings({ editor }: { editor: Editor }): ReactNode {
  const { inputs } = editor.form;
  const schema = (editor.inherited ? undefined : editor.preview.shown?.parameters) ?? editor.body.parameters;
  // The preview spells out shorthand, but lags behind the form.
  const declared = [...parametersOf(editor.body.parameters), ...parametersOf(schema)];
  const names = [...new Set(namesOf([...parametersOf(schema), ...inputs]))];

  function change(next: InputForm): void {
    const index = inputs.findIndex(({ name }) => name === next.name);
    const isUnset = next.visible === undefined && next.default === undefined;
    const others = index < 0 ? inputs : inputs.toSpliced(index, 1);
    editor.patch({ inputs: isUnset ? others : others.toSpliced(index < 0 ? inputs.length : index, 0, next) });
  }

  function rowOf(name: string): ReactNode {
    const input = inputs.find((each) => each.name === name) ?? { name };
    const isHidden = input.visible === false;
    return (
      <div key={name} className="stack tight">
        <ValueField
          label={`Default of ${name}`}
          schema={named(declared, name)?.declared}
          placeholders
          placeholder={
            isHidden ? 'A value, {vars.name}, {secrets.NAME} or {connections.NAME}' : 'A value or {vars.name}'
          }
          value={input.default}
          error={editor.errorAt(`inputs.${name}.default`) ?? editor.errorAt(`inputs.${name}`)}
          onChange={(value) => change({ ...input, default: value })}
        />
        <Switch
          label={`Show input ${name} to the model`}
          checked={!isHidden}
          onChange={(isVisible) => change({ ...input, visible: isVisible ? undefined : false })}
        />
      </div>
    );
  }

  return (
    <Card
      title="Inputs"
      description="A default fills a missing argument. A hidden input always takes its default."
    >
      {names.length === 0 ? (
        <p className="muted">This tool has no parameters of its own.</p>
      ) : (
        names.map(rowOf)
      )}
    </Card>
  );
}

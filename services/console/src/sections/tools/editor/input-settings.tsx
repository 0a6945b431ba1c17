import type { ReactNode } from 'react';
import { textOf } from '#json';
import { Card, Switch, TextField } from '../../../kit';
import { propertiesOf } from '../forms/schema-fields';
import styles from '../tools.module.css';
import type { InputForm } from './tool-form';
import type { Editor } from './use-editor';

export function InputSettings({ editor }: { editor: Editor }): ReactNode {
  const { inputs } = editor.form;
  const declared = propertiesOf(editor.preview.shown?.parameters ?? editor.body.parameters);
  const names = [...new Set([...declared.map(([name]) => name), ...inputs.map(({ name }) => name)])];

  function change(next: InputForm): void {
    const index = inputs.findIndex(({ name }) => name === next.name);
    const isUnset = next.visible === undefined && !(next.defaultText ?? next.default !== undefined);
    const others = index < 0 ? inputs : inputs.toSpliced(index, 1);
    editor.patch({ inputs: isUnset ? others : others.toSpliced(index < 0 ? inputs.length : index, 0, next) });
  }

  function rowOf(name: string): ReactNode {
    const input = inputs.find((each) => each.name === name) ?? { name };
    const isHidden = input.visible === false;
    return (
      <div key={name} className={styles.input}>
        <span className={`mono ${styles.cell} ${styles.wrapped}`}>{name}</span>
        <TextField
          label={`Default of ${name}`}
          hideLabel
          mono
          placeholder={
            isHidden ? 'A value, {vars.name}, {secrets.NAME} or {connections.NAME}' : 'A value or {vars.name}'
          }
          value={input.defaultText ?? (input.default === undefined ? '' : textOf(input.default))}
          error={editor.errorAt(`inputs.${name}.default`) ?? editor.errorAt(`inputs.${name}`)}
          onChange={(defaultText) => change({ ...input, defaultText })}
        />
        <div className={styles.cell}>
          <Switch
            label={`Show input ${name} to the model`}
            hideLabel
            checked={!isHidden}
            onChange={(isVisible) => change({ ...input, visible: isVisible ? undefined : false })}
          />
        </div>
      </div>
    );
  }

  return (
    <Card
      title="Inputs"
      description="A default fills a missing argument. A hidden input always takes its default."
    >
      {names.length === 0 ? (
        <p className="muted">This tool has no parameters.</p>
      ) : (
        <div className="stack tight">
          <div className={`${styles.input} muted small`} aria-hidden>
            <span>Parameter</span>
            <span>Default</span>
            <span>Visible to model</span>
          </div>
          {names.map(rowOf)}
        </div>
      )}
    </Card>
  );
}

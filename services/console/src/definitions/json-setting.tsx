import { Braces } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { isJsonObject, type Json, type JsonObject, stringifyJson } from '#json';
import { Button, CancelOrSubmit, Dialog, JsonView, useOpenCopy } from '../kit';
import { JsonEditor, readJsonText } from '../kit/json-editor';

interface JsonProps {
  label: string;
  hint?: string;
  value: JsonObject | undefined;
  onChange: (value: JsonObject | undefined) => void;
}

/** Edits in a dialog, so that a definition never holds JSON that does not parse. */
export function EditJsonButton({
  children = 'Edit as JSON',
  ...props
}: JsonProps & { children?: string }): ReactNode {
  const [text, setText] = useState<string>();
  useOpenCopy(text !== undefined);
  const { value, error } = readJsonText(text ?? '');
  const isObject = (given: Json | undefined): given is JsonObject | undefined =>
    given === undefined || isJsonObject(given);
  const close = (): void => setText(undefined);

  function apply(): void {
    if (error || !isObject(value)) return;
    props.onChange(value);
    close();
  }

  const footer = <CancelOrSubmit onCancel={close}> Apply</CancelOrSubmit>;
  return (
    <>
      <Button
        size="small"
        variant="ghost"
        icon={Braces}
        aria-label={`${children}: ${props.label}`}
        onClick={() => setText(props.value ? stringifyJson(props.value, 2) : '')}
      >
        {children}
      </Button>
      <Dialog
        open={text !== undefined}
        size="wide"
        title={props.label}
        footer={footer}
        onOpenChange={close}
        onSubmit={apply}
      >
        <JsonEditor
          label="JSON"
          hideLabel
          minHeight={240}
          hint={props.hint}
          value={text ?? ''}
          error={isObject(value) ? undefined : 'This must be an object, in curly brackets.'}
          onChange={setText}
        />
      </Dialog>
    </>
  );
}

export function JsonSetting(props: JsonProps): ReactNode {
  return (
    <div className="field">
      <div className="row between">
        <span className="field-label">{props.label}</span>
        <EditJsonButton {...props}>Edit</EditJsonButton>
      </div>
      {props.value && <JsonView label={props.label} value={props.value} maxHeight={140} />}
    </div>
  );
}

import type { ReactNode } from 'react';
import { isIdempotent, type Speech, TOOL_DEFAULTS, type ToolInput } from '#contracts';
import { mergeObjects, withoutKeys } from '#json';
import { unlessEmpty } from '../../../definitions/emptiness';
import { HeaderFields } from '../../../definitions/header-fields';
import { JsonSetting } from '../../../definitions/json-setting';
import { Card, NumberField, Switch, TextField } from '../../../kit';
import { EditorLayout } from './editor-layout';
import { InputSettings } from './input-settings';
import { LabelSettings } from './label-settings';
import { OnceSetting } from './once-setting';
import { OutputSettings } from './output-settings';
import { ModelPreview } from './previews';
import { isSource } from './tool-form';
import type { Editor } from './use-editor';

interface PartProps {
  editor: Editor;
  change: (fields: ToolInput) => void;
}

export function ToolSettings({ editor }: { editor: Editor }): ReactNode {
  const { form, patch, errorAt } = editor;
  const change = (fields: ToolInput): void => patch({ rest: { ...form.rest, ...fields } });
  return (
    <EditorLayout editor={editor} aside={<ModelPreview editor={editor} withReply />}>
      <InputSettings editor={editor} />
      <OutputSettings editor={editor} />
      {isSource(form.source) && (
        <Card title="Request">
          <HeaderFields
            label="Headers"
            stored={editor.storedTarget.headers}
            hint="A value may hold {input.name}, {vars.name}, {secrets.NAME} or {connections.NAME}. The model sees no header."
            pairs={form.headers}
            errorOf={(name) => errorAt(`target.headers.${name}`)}
            onChange={(headers) => patch({ headers })}
          />
          <Switch
            label="The result comes later"
            hint="The endpoint acknowledges the call, and posts its result to a callback URL."
            checked={'callback' in form.endpoint}
            onChange={(isLater) =>
              patch({
                endpoint: isLater
                  ? mergeObjects(form.endpoint, { callback: {} })
                  : withoutKeys(form.endpoint, ['callback']),
              })
            }
          />
        </Card>
      )}
      <Delivery editor={editor} change={change} />
      <InConversation editor={editor} change={change} />
      <LabelSettings editor={editor} />
    </EditorLayout>
  );
}

function Delivery({ editor, change }: PartProps): ReactNode {
  const { form, body, errorAt } = editor;
  const { timeout_ms, retry, approval } = form.rest;
  const condition = typeof approval === 'object' ? approval.when : undefined;
  return (
    <Card title="Delivery">
      <div className="columns">
        <NumberField
          label="Time limit for an attempt (ms)"
          placeholder={String(TOOL_DEFAULTS.timeout_ms)}
          value={timeout_ms}
          error={errorAt('timeout_ms')}
          onChange={(next) => change({ timeout_ms: next })}
        />
        <NumberField
          label="Most attempts"
          placeholder={String(TOOL_DEFAULTS.max_attempts)}
          value={retry?.max_attempts}
          error={errorAt('retry.max_attempts')}
          onChange={(max_attempts) => change({ retry: unlessEmpty({ ...retry, max_attempts }) })}
        />
      </div>
      <Switch
        label="Safe to send twice"
        hint="Only then is a call retried when it may already have arrived."
        checked={isIdempotent(body)}
        onChange={(next) => change({ idempotent: next })}
      />
      <OnceSetting editor={editor} />
      <Switch
        label="Needs approval"
        hint={
          condition ? 'When its arguments match this schema:' : 'Each call waits until a person approves it.'
        }
        checked={Boolean(approval)}
        onChange={(next) => change({ approval: next || undefined })}
      />
      {approval && (
        <JsonSetting
          label="Condition for approval"
          hint="A JSON Schema of the arguments. Left empty, every call waits."
          value={condition}
          onChange={(when) =>
            change({ approval: unlessEmpty({ ...(approval === true ? {} : approval), when }) ?? true })
          }
        />
      )}
    </Card>
  );
}

function InConversation({ editor: { form, errorAt }, change }: PartProps): ReactNode {
  const { speech, background = false } = form.rest;
  const say = (fields: Speech): void => change({ speech: unlessEmpty({ ...speech, ...fields }) });
  const kind = speech?.during?.prompt === undefined ? 'text' : 'prompt';
  return (
    <Card title="In a conversation">
      <TextField
        label={kind === 'text' ? 'Say while it runs' : 'Prompt for what to say while it runs'}
        optional
        placeholder="One moment while I check."
        value={speech?.during?.[kind] ?? ''}
        error={errorAt('speech.during')}
        onChange={(words) => say({ during: words ? { [kind]: words } : undefined })}
      />
      <Switch
        label="Let the model speak after the call"
        checked={speech?.after ?? true}
        onChange={(speaks) => say({ after: speaks ? undefined : false })}
      />
      <Switch
        label="Run in the background"
        hint="The conversation goes on, and the model hears the result when it comes."
        checked={background}
        onChange={(next) => change({ background: next || undefined })}
      />
    </Card>
  );
}

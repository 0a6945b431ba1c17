import { FlaskConical, ListChecks, Zap } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { AGENT_TOOL_PARAMETERS, isIdempotent, type Mode, REDACTED } from '#contracts';
import { jsonEquals, mergeObjects, textOf } from '#json';
import { CredentialField } from '../../../definitions/credential-field';
import { Card, type Option, RadioCards, Segmented, SelectField, TextField } from '../../../kit';
import { Disclosure } from '../disclosure';
import { TARGET_LABELS } from '../labels';
import styles from '../tools.module.css';
import { useCredentials } from '../use-credentials';
import { BodyFields } from './body-fields';
import { CalleeField } from './callee-field';
import { JsonField } from './json-field';
import { OnceSetting } from './once-setting';
import { SampleField } from './sample-field';
import { CALLEES, isCallee, jsonText, type Source, SOURCES, type ToolForm } from './tool-form';
import type { Editor } from './use-editor';

const MODES: Option<Mode>[] = [
  { value: 'dry_run', label: 'Dry run', icon: ListChecks, description: 'Checks the arguments and stops.' },
  { value: 'mock', label: 'Mock', icon: FlaskConical, description: 'Answers with a sample reply.' },
  { value: 'live', label: 'Live', icon: Zap, description: 'Calls your endpoint.' },
];

const SOURCE_OPTIONS: Option<ToolForm['source']>[] = [
  ...[...SOURCES, ...CALLEES].map((value) => ({ value, label: TARGET_LABELS[value] })),
  { value: 'other', label: 'Other' },
];

const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'];

const STORAGE =
  'Once saved, it is encrypted and never shown again. {secrets.NAME} and {connections.NAME} work too.';

const GUIDES: Record<Source, { example: string; url: string; key: string }> = {
  webhook: {
    example: 'https://example.com/orders',
    url: 'Arguments go in a JSON body, or in the query for GET and DELETE. {input.name} puts one in the path.',
    key: 'Sent as a bearer token.',
  },
  n8n: {
    example: 'https://n8n.example.com/webhook/orders',
    url: "The Webhook node's production URL. The method must match the node's, which is GET at first.",
    key: 'For JWT auth. Header auth goes under Settings.',
  },
  dify: {
    example: 'https://api.dify.ai/v1',
    url: "Leave it empty for Dify's cloud.",
    key: "The workflow app's key.",
  },
  make: {
    example: 'https://hook.eu1.make.com/…',
    url: "The address of the scenario's custom webhook.",
    key: 'Sent as x-make-apikey.',
  },
};

export function CallingStep({ editor }: { editor: Editor }): ReactNode {
  const { form, patch, errorAt } = editor;
  const { mode = 'live', source } = form;

  function chooseSource(next: ToolForm['source']): void {
    // An agent's tool is saved with `task`, which no other target asks for.
    const hasTask = source === 'agent' && jsonEquals(editor.body.parameters ?? {}, AGENT_TOOL_PARAMETERS);
    const parameters = hasTask ? jsonText({ type: 'object', properties: {} }) : form.parameters;
    patch({ source: next, callee: undefined, parameters });
  }

  const sources = (
    <Segmented label="Source" options={SOURCE_OPTIONS} value={source} onChange={chooseSource} />
  );
  const target =
    source === 'other' ? (
      <JsonField
        editor={editor}
        field="target"
        label="Target"
        placeholder='{"type": "worker"}'
        hint="A worker, a tool on an MCP server or a built-in tool."
        value={form.otherTarget}
        onChange={(otherTarget) => patch({ otherTarget })}
      />
    ) : isCallee(source) ? (
      <CalleeField editor={editor} kind={source} />
    ) : (
      <Endpoint editor={editor} source={source} />
    );

  return (
    <Card title="How it is called">
      <RadioCards
        label="Mode"
        hideLabel
        options={MODES}
        value={mode}
        onChange={(next) => patch({ mode: next })}
      />
      {(mode === 'mock' || errorAt('mock')) && <SampleField editor={editor} />}
      {mode === 'live' ? (
        <>
          {sources}
          {target}
          {(editor.body.once || !isIdempotent(editor.body)) && <OnceSetting editor={editor} />}
        </>
      ) : (
        <Disclosure title="Endpoint for when it goes live" reveal={Boolean(errorAt('target'))}>
          {sources}
          {target}
        </Disclosure>
      )}
    </Card>
  );
}

function Endpoint({ editor, source }: { editor: Editor; source: Source }): ReactNode {
  const { endpoint } = editor.form;
  const guide = GUIDES[source];
  const credentials = useCredentials().options;
  const hasMethod = source === 'webhook' || source === 'n8n';
  const hasBody = endpoint.method !== 'GET' && endpoint.method !== 'DELETE';
  const bound = (key: string): Pick<ComponentProps<typeof TextField>, 'value' | 'error' | 'onChange'> => ({
    value: textOf(endpoint[key] ?? ''),
    error: editor.errorAt(`target.${key}`),
    onChange: (value) =>
      editor.patch({ endpoint: mergeObjects(endpoint, { [key]: key === 'url' ? value.trim() : value }) }),
  });

  return (
    <>
      <div className={hasMethod ? styles.address : undefined}>
        {hasMethod && (
          <SelectField
            label="Method"
            options={METHODS}
            {...bound('method')}
            value={textOf(endpoint.method ?? 'POST')}
          />
        )}
        <TextField
          label="URL"
          mono
          optional={source === 'dify'}
          placeholder={guide.example}
          hint={guide.url}
          {...bound('url')}
        />
      </div>
      {source === 'webhook' && (hasBody || 'body_format' in endpoint) && <BodyFields editor={editor} />}
      <CredentialField
        label="API key"
        isStored={editor.storedTarget.api_key === REDACTED}
        isBearer={source !== 'make'}
        optional={source !== 'dify'}
        hint={`${guide.key} ${STORAGE}`}
        {...bound('api_key')}
      />
      {credentials.length > 0 && (
        <SelectField
          label="Or use a secret or connection"
          options={[{ value: '', label: 'None' }, ...credentials]}
          value={credentials.find(({ value }) => value === endpoint.api_key)?.value ?? ''}
          onChange={bound('api_key').onChange}
        />
      )}
      {hasMethod && (source === 'n8n' || 'basic_auth' in endpoint) && (
        <CredentialField
          label="Basic auth"
          isStored={editor.storedTarget.basic_auth === REDACTED}
          optional
          placeholder="user:password"
          hint={STORAGE}
          {...bound('basic_auth')}
        />
      )}
    </>
  );
}

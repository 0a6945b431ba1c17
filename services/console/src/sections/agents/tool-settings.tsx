import { type ReactNode, useState } from 'react';
import { type Inputs, isIdempotent, type Mode, type Result, type Tool, type ToolEntry } from '#contracts';
import { type JsonObject, ownValue } from '#json';
import { path, useAll, useCan } from '../../api';
import { Editable } from '../../definitions/editable';
import { unlessEmpty } from '../../definitions/emptiness';
import { JsonSetting } from '../../definitions/json-setting';
import { type Library, named, schemaOfTool } from '../../definitions/library';
import { OnceFields } from '../../definitions/once-fields';
import { parametersOf, withKey } from '../../definitions/parameters';
import { ValueField } from '../../definitions/value-fields';
import { textOfValue } from '../../definitions/value-text';
import { CancelOrSubmit, Dialog, ErrorNotice, type Option } from '../../kit';
import { SelectField, Switch, TextArea, TextField } from '../../kit';
import type { FullEntry } from './agent-edits';

const INHERITED = { value: '', label: "The tool's own" } as const;
const MODES: Option<Mode | ''>[] = [
  INHERITED,
  { value: 'live', label: 'Live' },
  { value: 'mock', label: 'Mock' },
  { value: 'dry_run', label: 'Dry run' },
];
const RESULTS: Option<Result['type'] | ''>[] = [
  INHERITED,
  { value: 'model', label: 'The model answers' },
  { value: 'direct', label: 'Given directly' },
  { value: 'template', label: 'A template' },
];
const APPROVALS: Option[] = [
  INHERITED,
  { value: 'true', label: 'Always' },
  { value: 'false', label: 'Never' },
];
const AS_JSON = [
  ['outputs', 'Outputs', 'Such as {"hidden": ["price"]}. These add to those of the tool.'],
  ['headers', 'Headers', 'Such as {"Authorization": "Bearer {secrets.NAME}"}. {connections.NAME} works too.'],
  ['config', 'Config', "For a built-in tool. It is merged with the tool's by key."],
] as const;

interface ToolSettingsProps {
  library: Library;
  entry: FullEntry;
  onApply: (entry: ToolEntry) => void;
  onClose: () => void;
}

/** An agent's pin and overrides for one tool. */
export function ToolSettings({ library, entry: given, onApply, onClose }: ToolSettingsProps): ReactNode {
  const [entry, setEntry] = useState(given);
  const patch = (fields: Partial<FullEntry>): void => setEntry((now) => ({ ...now, ...fields }));
  const newest = named(library.tools, entry.name);
  const versions = useAll<Tool>(path`/v1/tools/${entry.name}/versions`, { enabled: Boolean(newest) });
  const tool = versions.data?.find(({ version }) => version === entry.version) ?? newest;
  const { approval, result, speech } = entry;
  const condition = typeof given.approval === 'object' ? given.approval : undefined;

  function apply(): void {
    const { name, ...settings } = entry;
    onApply(unlessEmpty(settings) ? entry : name);
    onClose();
  }

  const footer = useCan('define') && <CancelOrSubmit onCancel={onClose}> Apply</CancelOrSubmit>;
  return (
    <Dialog
      open
      size="side"
      title={entry.name}
      description="These settings hold for this agent only."
      footer={footer}
      onOpenChange={onClose}
      onSubmit={apply}
    >
      <ErrorNotice error={versions.error} />
      <Editable>
        <div className="columns">
          <SelectField
            label="Version"
            value={String(entry.version ?? '')}
            options={[
              { value: '', label: 'Follow the newest' },
              ...(versions.data ?? []).map(({ version }) => ({
                value: String(version),
                label: `Version ${version}`,
              })),
            ]}
            onChange={(version) => patch({ version: Number(version) || undefined })}
          />
          <SelectField
            label="Mode"
            options={MODES}
            value={entry.mode ?? ''}
            onChange={(mode) => patch({ mode: mode || undefined })}
          />
          <SelectField
            label="Needs approval"
            options={
              condition
                ? [...APPROVALS, { value: 'custom', label: 'With its own condition or time limit' }]
                : APPROVALS
            }
            value={typeof approval === 'object' ? 'custom' : String(approval ?? '')}
            onChange={(choice) =>
              patch({ approval: choice === 'custom' ? condition : choice ? choice === 'true' : undefined })
            }
          />
          <SelectField
            label="Result"
            options={RESULTS}
            value={result?.type ?? ''}
            onChange={(type) =>
              patch({ result: type === 'template' ? { type, template: '' } : type ? { type } : undefined })
            }
          />
        </div>
        {result?.type === 'template' && (
          <TextArea
            label="Template"
            mono
            value={result.template}
            onChange={(template) => patch({ result: { ...result, template } })}
          />
        )}
        <TextArea
          label="Description for the model"
          placeholder={tool?.description}
          value={entry.description ?? ''}
          onChange={(text) => patch({ description: unlessEmpty(text) })}
        />
        <TextField
          label="Say while it runs"
          placeholder={tool?.speech?.during?.text}
          hint={speech?.during?.prompt && `A text here replaces the instruction "${speech.during.prompt}".`}
          value={speech?.during?.text ?? ''}
          onChange={(text) =>
            patch({ speech: unlessEmpty({ ...speech, during: text ? { text } : undefined }) })
          }
        />
        <OnceFields
          value={entry.once}
          isSuggested={tool !== undefined && !tool.once && !isIdempotent(tool)}
          onChange={(once) => patch({ once })}
        />
        {tool?.once && (
          <p className="muted small">The tool takes effect once by itself, whatever is set here.</p>
        )}
        <InputOverrides
          tool={tool}
          library={library}
          inputs={entry.inputs}
          onChange={(inputs) => patch({ inputs })}
        />
        {AS_JSON.map(([field, label, hint]) => (
          <JsonSetting
            key={field}
            label={label}
            hint={hint}
            value={entry[field] as JsonObject | undefined}
            onChange={(value) => patch({ [field]: value })}
          />
        ))}
      </Editable>
    </Dialog>
  );
}

interface InputOverridesProps {
  tool: Tool | undefined;
  library: Library;
  inputs: Inputs | undefined;
  onChange: (inputs: Inputs | undefined) => void;
}

function InputOverrides({ tool, library, inputs, onChange }: InputOverridesProps): ReactNode {
  const parameters = parametersOf(schemaOfTool(tool, library));
  // An override for a parameter that this version lacks is listed too, so that it can be cleared.
  const names = [...new Set([...parameters.map(({ name }) => name), ...Object.keys(inputs ?? {})])];
  return names.map((name) => {
    const type = named(parameters, name)?.type;
    const inherited = ownValue(tool?.inputs, name);
    const isVisible = inherited?.visible ?? true;
    const own = ownValue(inputs, name);
    const set = (fields: Inputs[string]): void => {
      const next = unlessEmpty({ ...own, ...fields }) as JsonObject | undefined;
      onChange(unlessEmpty(withKey(inputs as JsonObject | undefined, name, next)) as Inputs | undefined);
    };
    return (
      <div key={name} className="stack tight">
        <ValueField
          label={`Default of ${name}`}
          type={type}
          placeholder={textOfValue(inherited?.default, type)}
          value={own?.default}
          onChange={(value) => set({ default: value })}
        />
        <Switch
          label={`The model sees ${name}`}
          checked={own?.visible ?? isVisible}
          onChange={(visible) => set({ visible: visible === isVisible ? undefined : visible })}
        />
      </div>
    );
  });
}

import type { ReactNode } from 'react';
import { type Inputs, isIdempotent, type Result, type Tool, type ToolPattern } from '#contracts';
import { type JsonObject, ownValue } from '#json';
import { unlessEmpty } from '../../definitions/emptiness';
import { JsonSetting } from '../../definitions/json-setting';
import { named, schemaOfTool } from '../../definitions/library';
import { OnceFields } from '../../definitions/once-fields';
import { ApprovalOverride, INHERITED, ModeOverride } from '../../definitions/override-fields';
import { parametersOf, withKey } from '../../definitions/parameters';
import { ValueField } from '../../definitions/value-fields';
import { textOfValue } from '../../definitions/typed-text';
import { type Option, SelectField, Switch, TextArea, TextField } from '../../kit';

const RESULTS: Option<Result['type'] | ''>[] = [
  INHERITED,
  { value: 'model', label: 'The model answers' },
  { value: 'direct', label: 'Given directly' },
  { value: 'template', label: 'A template' },
];
const AS_JSON = [
  ['outputs', 'Outputs', 'Such as {"hidden": ["price"]}. These add to those of the tool.'],
  ['headers', 'Headers', 'Such as {"Authorization": "Bearer {secrets.NAME}"}. {connections.NAME} works too.'],
  ['config', 'Config', "For a built-in tool. It is merged with the tool's by key."],
] as const;

type Overrides = Omit<ToolPattern, 'match' | 'search'>;

interface EntryOverridesProps {
  value: Overrides;
  /** The tool that the entry names. */
  tool?: Tool;
  onChange: (fields: Overrides) => void;
  /** Stands before the first choices, in their row. */
  children?: ReactNode;
}

/** What an agent changes in a named tool, or in all that a pattern matches. */
export function EntryOverrides({
  value: entry,
  tool,
  onChange: patch,
  children,
}: EntryOverridesProps): ReactNode {
  const { result, speech } = entry;
  const isPattern = 'match' in entry;
  return (
    <>
      <div className="columns">
        {children}
        <ModeOverride value={entry.mode} onChange={(mode) => patch({ mode })} />
        <ApprovalOverride
          value={entry.approval}
          canWaive={!isPattern}
          onChange={(approval) => patch({ approval })}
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
      {isPattern ? (
        <JsonSetting
          label="Inputs"
          hint='Such as {"owner": {"default": "acme", "visible": false}}.'
          value={entry.inputs as JsonObject | undefined}
          onChange={(inputs) => patch({ inputs: inputs as Inputs | undefined })}
        />
      ) : (
        <InputOverrides tool={tool} inputs={entry.inputs} onChange={(inputs) => patch({ inputs })} />
      )}
      {AS_JSON.map(([field, label, hint]) => (
        <JsonSetting
          key={field}
          label={label}
          hint={hint}
          value={entry[field] as JsonObject | undefined}
          onChange={(value) => patch({ [field]: value })}
        />
      ))}
    </>
  );
}

interface InputOverridesProps {
  tool: Tool | undefined;
  inputs: Inputs | undefined;
  onChange: (inputs: Inputs | undefined) => void;
}

function InputOverrides({ tool, inputs, onChange }: InputOverridesProps): ReactNode {
  const parameters = parametersOf(schemaOfTool(tool));
  // An override for a parameter that this version lacks is listed too, so that it can be cleared.
  const names = [...new Set([...parameters.map(({ name }) => name), ...Object.keys(inputs ?? {})])];
  return names.map((name) => {
    const schema = named(parameters, name)?.declared;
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
          schema={schema}
          placeholders
          error={
            tool && !schema ? 'The tool has no such parameter. Clear this, and switch it back.' : undefined
          }
          placeholder={textOfValue(inherited?.default)}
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

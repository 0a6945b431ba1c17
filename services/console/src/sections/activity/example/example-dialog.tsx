import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { etagOf, LIMITS, type Tool } from '#contracts';
import { stringifyJson } from '#json';
import { api, path, useAction } from '../../../api';
import { saveOver } from '../../../definitions/conditional-save';
import { FormDialog, FormTextArea, Notice, useField, useForm } from '../../../kit';
import { JsonEditor } from '../../../kit/json-editor';
import { bodyOfVersion, type ExampleForm, exampleOf, jsonText } from '../../tools/editor/tool-form';
import { type Fault, faultsOf, refusalOf } from '../../tools/forms/faults';
import { TOOL_PATHS, toolLink } from '../../tools/links';
import { exampleOfCall, pinsOf } from './example-of-call';
import type { ExampleSources } from './use-example-sources';

export function ExampleDialog({
  sources,
  onClose,
}: {
  sources: ExampleSources;
  onClose: () => void;
}): ReactNode {
  const { call, tool, agents } = sources;
  const { input = '', arguments: args } = exampleOfCall(sources);
  const adding = useAction((typed: ExampleForm) => addExample(tool.name, typed), {
    refresh: TOOL_PATHS,
    done: 'Example added',
    inlineError: true,
    onSuccess: onClose,
  });
  const form = useForm<ExampleForm>({
    initial: { input, arguments: jsonText(args) },
    apiNames: { input: 'example.input', arguments: 'example.arguments' },
    save: (typed) => adding.mutateAsync(typed),
  });
  const { ref, ...argumentsField } = useField<string, ExampleForm>(form, 'arguments');
  return (
    <FormDialog
      form={form}
      title={`Add an example to ${tool.name}`}
      description="Make this the call that the model should have made. Models see it in every user's conversation, so take out anything personal."
      submitLabel="Add example"
      onClose={onClose}
    >
      {call.error?.code === 'invalid_arguments' && <Notice tone="warning">{call.error.message}</Notice>}
      {pinsOf(tool.name, agents).map(({ agent, version }) => (
        <Notice key={agent} tone="warning">
          <Link to={path`/agents/${agent}`}>{agent}</Link> pins version {version} of this tool, and gets the
          example only once you move that pin.
        </Notice>
      ))}
      <FormTextArea form={form} name="input" label="The user says" rows={2} optional />
      <JsonEditor
        label="Arguments"
        hint="Hidden inputs are left out, and so is whatever an agent or a workflow filled in."
        onReady={({ contentDOM }) => ref(contentDOM)}
        {...argumentsField}
      />
      <p className="muted small">
        This saves a new version of <Link to={toolLink(tool.name)}>{tool.name}</Link>, which has{' '}
        {tool.examples?.length ?? 0} of at most {LIMITS.examplesPerTool} examples.
      </p>
    </FormDialog>
  );
}

async function addExample(name: string, typed: ExampleForm): Promise<void> {
  const faults: Fault[] = [];
  const example = exampleOf(typed, 'example', faults);
  if (faults.length > 0) throw refusalOf(faults);
  const address = path`/v1/tools/${name}`;
  // Read now, so that a version saved while the dialog was open is added to rather than in conflict.
  const tool = await api.get<Tool>(address);
  const { examples = [] } = tool;
  // A save whose reply was lost has added it already.
  if (examples.some((other) => stringifyJson(other) === stringifyJson(example))) return;
  if (examples.length >= LIMITS.examplesPerTool)
    throw new Error(`A tool may have ${LIMITS.examplesPerTool} examples. Remove one on its page first.`);
  try {
    await saveOver(address, { ...bodyOfVersion(tool), examples: [...examples, example] }, etagOf(tool));
  } catch (error) {
    const named = faultsOf(error).map((fault) => ({
      ...fault,
      field: fault.field.replace(`examples[${examples.length}]`, 'example'),
    }));
    throw named.length > 0 ? refusalOf(named) : error;
  }
}

import { Play } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Call, Mode, Tool } from '#contracts';
import { jsonEquals, type JsonObject, ownValue } from '#json';
import { placeholdersIn } from '#placeholders';
import { api, fieldError, useAction, useCan } from '../../api';
import { parametersOf, withKey } from '../../definitions/parameters';
import { ValueField } from '../../definitions/value-field';
import { Button, Card, Empty, ErrorNotice, Notice, Segmented } from '../../kit';
import { JsonEditor } from '../../kit/json-editor';
import { UserField } from '../users/user-field';
import { jsonText, objectIn } from './editor/tool-form';
import type { Editor } from './editor/use-editor';
import { type Fault, refusalOf } from './forms/faults';
import { type Entries, entriesFor, fieldsOf, type SchemaField, valuesOf } from './forms/schema-fields';
import { SchemaForm } from './forms/schema-form';
import { type Trial, TestResult } from './test-result';

const VIEWS = [
  { value: 'form', label: 'Form' },
  { value: 'json', label: 'JSON' },
];

interface TestForm {
  entries: Entries;
  /** Set while the arguments are written as JSON. */
  json?: string;
  variables: JsonObject;
  user: string;
  /** In place of the tool's own mode, with the tool as it was when that was chosen. */
  choice?: { mode: Mode; tool: Tool };
}

export const EMPTY_TEST: TestForm = { entries: {}, variables: {}, user: '' };

interface TestTabProps {
  tool: Tool;
  editor: Editor;
  form: TestForm;
  onChange: (form: TestForm) => void;
}

export function TestTab({ tool, editor, form, onChange }: TestTabProps): ReactNode {
  const canRun = useCan('run');
  const { entries, json, variables } = form;
  const mode = modeOfTest(tool, form);
  const [viewFault, setViewFault] = useState<string>();
  const patch = (fields: Partial<TestForm>): void => onChange({ ...form, ...fields });
  const parameters = tool.inherited?.parameters ?? tool.parameters;
  const fields = askedFields({ ...tool, parameters });
  const variableNames = variablesUsedBy(tool);

  const running = useAction(
    async (): Promise<Trial> => {
      const faults: Fault[] = [];
      const given =
        json === undefined ? valuesOf(fields, entries, faults) : objectIn(json, 'arguments', faults);
      if (faults.length > 0) throw refusalOf(faults);
      const call = await api.post<Call>('/v1/calls', {
        tool: tool.name,
        arguments: given,
        variables,
        user: form.user || undefined,
        mode,
      });
      return { tool, call, variables };
    },
    { refresh: ['/v1/calls'], inlineError: true },
  );

  /** Stays in a view whose edits the other could not hold. */
  function show(view: string): void {
    const faults: Fault[] = [];
    const given =
      json === undefined ? valuesOf(fields, entries, faults) : objectIn(json, 'arguments', faults);
    const next = entriesFor(fields, given ?? {});
    if (
      faults.length === 0 &&
      Object.keys(given ?? {}).length > 0 &&
      !jsonEquals(valuesOf(fields, next, []), given!)
    )
      faults.push({ field: 'arguments', message: 'hold something that the form has no field for' });
    setViewFault(
      faults.length > 0 ? `The view stays, so that nothing is lost: ${refusalOf(faults).message}` : undefined,
    );
    if (faults.length === 0) patch({ entries: next, json: view === 'json' ? jsonText(given) : undefined });
  }

  const modes = [
    { value: 'dry_run', label: 'Dry run' },
    { value: 'mock', label: 'Mock', disabled: !tool.mock },
    { value: 'live', label: 'Live', disabled: !tool.target },
  ] as const;
  const views = (
    <Segmented label="View" options={VIEWS} value={json === undefined ? 'form' : 'json'} onChange={show} />
  );

  return (
    <>
      {!canRun && <Notice>Running a tool needs a key with the run scope.</Notice>}
      {editor.draft.isDirty && <Notice>A test runs the saved version, without your unsaved edits.</Notice>}
      <div className="split">
        <Card title="Arguments" actions={views}>
          <form
            className="stack"
            noValidate
            onSubmit={(event) => {
              event.preventDefault();
              if (!running.isPending) running.mutate();
            }}
          >
            {viewFault && <Notice tone="warning">{viewFault}</Notice>}
            {json !== undefined ? (
              <JsonEditor
                label="Arguments as JSON"
                hideLabel
                value={json}
                error={fieldError(running.error, 'arguments')}
                onChange={(text) => {
                  setViewFault(undefined);
                  patch({ json: text });
                }}
              />
            ) : fields.length > 0 ? (
              <SchemaForm
                fields={fields}
                entries={entries}
                error={running.error}
                onChange={(next) => patch({ entries: next })}
              />
            ) : (
              <p className="muted">There are no fields to fill in.</p>
            )}
            {variableNames.map((name) => (
              <ValueField
                key={name}
                label={`Variable ${name}`}
                hint="In a conversation, this comes from its variables."
                schema={schemaOfVariable(tool, name)}
                value={ownValue(variables, name)}
                onChange={(value) => patch({ variables: withKey(variables, name, value) })}
              />
            ))}
            <UserField
              value={form.user}
              error={fieldError(running.error, 'user')}
              onChange={(user) => patch({ user })}
            />
            <ErrorNotice error={running.error} />
            <div className="row between wrap">
              <Segmented<Mode>
                label="Mode of this test"
                options={modes}
                value={mode}
                onChange={(next) => patch({ choice: { mode: next, tool } })}
              />
              <Button type="submit" variant="primary" icon={Play} disabled={!canRun} busy={running.isPending}>
                Run test
              </Button>
            </div>
          </form>
        </Card>
        <Card title="Outcome">
          {running.data ? (
            <TestResult key={running.data.call.id} trial={running.data} editor={editor} />
          ) : (
            <Empty icon={Play} title={running.isPending ? 'Running' : 'Nothing has run yet'}>
              A test calls the tool with no model. A live test reaches your endpoint and is counted.
            </Empty>
          )}
        </Card>
      </div>
    </>
  );
}

/** A choice ends when the tool's mode changes. That of Live ends with any save, as it has effects. */
function modeOfTest(tool: Tool, { choice }: TestForm): Mode {
  const holds =
    choice &&
    choice.tool.mode === tool.mode &&
    (choice.mode !== 'live' || choice.tool.version === tool.version);
  return holds ? choice.mode : (tool.mode ?? 'live');
}

/** A variable that is a parameter's whole default has that parameter's type. */
function schemaOfVariable({ parameters, inputs }: Tool, variable: string): JsonObject | undefined {
  return parametersOf(parameters).find(({ name }) => ownValue(inputs, name)?.default === `{vars.${variable}}`)
    ?.declared;
}

/** As for a model: no hidden input, and one with a default is optional. */
function askedFields({ parameters = {}, inputs }: Tool): SchemaField[] {
  return fieldsOf(parameters).flatMap((field) => {
    const input = ownValue(inputs, field.name);
    if (input?.visible === false) return [];
    return [{ ...field, isRequired: field.isRequired && input?.default === undefined }];
  });
}

function variablesUsedBy({ target = {}, inputs = {}, result = {} }: Record<string, unknown>): string[] {
  const paths = placeholdersIn({ target, inputs, result } as JsonObject);
  return [...new Set(paths.flatMap((path) => /^vars\.([^.[]+)/.exec(path)?.[1] ?? []))];
}

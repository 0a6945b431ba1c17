import type { ReactNode } from 'react';
import { isJsonObject } from '#json';
import type { Editing } from '../../definitions/editing';
import { unlessEmpty } from '../../definitions/emptiness';
import { isImplicit, type Library, named, schemaOfTool, useLibrary } from '../../definitions/library';
import { NameSelect } from '../../definitions/name-select';
import { type Parameter, parametersOf } from '../../definitions/parameters';
import { ValueFields } from '../../definitions/value-fields';
import { Card, Loaded, Segmented, sentenceOf, TextArea } from '../../kit';
import { UserField } from '../users/user-field';
import { type ScheduleBody, TARGET_KINDS, type TargetKind, targetOf, withTarget } from './schedule-body';

const KIND_OPTIONS = TARGET_KINDS.map((kind) => ({ value: kind, label: sentenceOf(kind) }));

interface Props {
  editing: Editing<ScheduleBody>;
}

export function TargetFields({ editing }: Props): ReactNode {
  const { draft } = editing;
  const library = useLibrary();
  const { kind, name } = targetOf(draft.value);

  function retarget(nextKind: TargetKind, nextName: string): void {
    const next = withTarget(draft.value, nextKind, nextName);
    if (draft.value.input === undefined) draft.set(next);
    else editing.remove(`The input for ${name} was cleared.`, next);
  }

  return (
    <Card title="What it starts">
      <div>
        <Segmented
          label="Kind"
          options={KIND_OPTIONS}
          value={kind}
          onChange={(other) => retarget(other, '')}
        />
      </div>
      <Loaded query={library}>
        {(lists) => (
          <>
            <NameSelect
              label={sentenceOf(kind)}
              placeholder="Choose one"
              items={kind === 'tool' ? lists.tools.filter((tool) => !isImplicit(tool)) : lists[`${kind}s`]}
              value={name}
              error={editing.errorOf(kind) && (name ? editing.errorOf(kind) : 'Choose one.')}
              onChange={(other) => other !== name && retarget(kind, other)}
            />
            {name && <InputFields key={`${kind} ${name}`} editing={editing} library={lists} />}
          </>
        )}
      </Loaded>
      <div className="stack" role="group" aria-label="Variables">
        <h3>Variables</h3>
        <ValueFields
          noun="variable"
          value={draft.value.variables}
          errorOf={(variable) => editing.errorOf(`variables.${variable}`)}
          onChange={(variables) => draft.patch({ variables: unlessEmpty(variables) })}
        />
      </div>
      <UserField
        value={draft.value.user ?? ''}
        error={editing.errorOf('user')}
        onChange={(user) => draft.patch({ user: unlessEmpty(user) })}
      />
    </Card>
  );
}

function InputFields({ editing, library }: Props & { library: Library }): ReactNode {
  const { draft } = editing;
  const { input } = draft.value;
  const { kind, name } = targetOf(draft.value);
  if (kind === 'agent') {
    return (
      <TextArea
        label="Message"
        hint="The agent is sent this in a new conversation each time."
        value={typeof input === 'string' ? input : ''}
        error={editing.errorOf('input')}
        onChange={(text) => draft.patch({ input: unlessEmpty(text) })}
      />
    );
  }
  const parameters =
    kind === 'tool'
      ? parametersOfTool(library, name)
      : parametersOf(named(library.workflows, name)?.parameters);
  const isDeclared = parameters.length > 0;
  return (
    <div className="stack" role="group" aria-label="Input">
      <h3>Input</h3>
      <ValueFields
        parameters={parameters}
        noun={isDeclared ? undefined : 'input'}
        undeclaredFault={isDeclared ? `The ${kind} has no such parameter.` : undefined}
        value={isJsonObject(input) ? input : undefined}
        errorOf={(parameter) => editing.errorOf(`input.${parameter}`)}
        onChange={(values) => draft.patch({ input: unlessEmpty(values) })}
      />
    </div>
  );
}

/** The tool fills a hidden one itself, and one with a default may be left out. */
function parametersOfTool({ tools }: Library, name: string): Parameter[] {
  const tool = named(tools, name);
  return parametersOf(schemaOfTool(tool)).flatMap((parameter) => {
    const setting = tool?.inputs?.[parameter.name];
    if (setting?.visible === false) return [];
    return { ...parameter, required: parameter.required && setting?.default === undefined };
  });
}

import type { ReactNode } from 'react';
import { useReach } from '../../api';
import styles from '../../definitions/definitions.module.css';
import { Editable } from '../../definitions/editable';
import { pageOf } from '../../definitions/kinds';
import { OutputSchemaSetting } from '../../definitions/output-schema-setting';
import { ButtonLink, Card, Notice, SelectField } from '../../kit';
import { toolNamesOf } from './agent-edits';
import type { AgentProps } from './agent-props';
import { PromptEditor } from './prompt-editor';
import { ToolList } from './tool-list';

export function PromptTab({ editing, library }: AgentProps): ReactNode {
  const agent = editing.draft.value;
  return (
    <div className={`split ${styles.sheet}`}>
      <Editable>
        <Answerer editing={editing} library={library} />
        {agent.workflow ? (
          <Notice
            action={
              <ButtonLink size="small" to={pageOf('workflow', agent.workflow)}>
                Open workflow
              </ButtonLink>
            }
          >
            Each turn runs the workflow and says its output, so this agent has no prompt, tools or states.
          </Notice>
        ) : (
          <>
            <PromptEditor editing={editing} library={library} />
            <OutputSchemaSetting
              value={agent.output_schema}
              error={editing.errorOf('output_schema')}
              onChange={(output_schema) => editing.draft.patch({ output_schema })}
            />
          </>
        )}
      </Editable>
      {!agent.workflow && (
        <Card title="Tools" description="The model may call these in every state.">
          <ToolList
            editing={editing}
            library={library}
            field="tools"
            entries={agent.tools}
            taken={toolNamesOf(agent)}
            withEntries={(tools) => ({ ...agent, tools })}
          />
        </Card>
      )}
    </div>
  );
}

function Answerer({ editing, library }: AgentProps): ReactNode {
  const agent = editing.draft.value;
  const options = [
    ...library.models.map(({ name }) => ({ value: `model ${name}`, label: name })),
    ...library.workflows.map(({ name }) => ({ value: `workflow ${name}`, label: `Workflow ${name}` })),
  ];

  // A limited key is shown no models.
  const lacksModels = useReach().wholeTenant && library.models.length === 0;

  function choose(choice: string): void {
    const [kind, name] = choice.split(' ');
    if (kind === 'model') return editing.draft.patch({ model: name, workflow: undefined });
    const { model, prompt, tools, states, starting_state, handoffs, output_schema, ...kept } = agent;
    const after = { ...kept, workflow: name };
    if (!output_schema && ![prompt, tools, states, handoffs].some((part) => part?.length))
      return editing.draft.set(after);
    editing.remove(
      'Removed the prompt, tools, states, hand-offs and answer schema, which a workflow does not use.',
      after,
    );
  }

  return (
    <>
      <SelectField
        label="Answers with"
        placeholder="Choose a model"
        options={options}
        value={agent.workflow ? `workflow ${agent.workflow}` : agent.model ? `model ${agent.model}` : ''}
        error={editing.errorOf('model') ?? editing.errorOf('workflow')}
        onChange={choose}
      />
      {lacksModels && !agent.workflow && (
        <Notice
          tone="warning"
          action={
            <ButtonLink size="small" to="/settings/models">
              Add a model
            </ButtonLink>
          }
        >
          There is no model yet. Your edits here are kept meanwhile.
        </Notice>
      )}
    </>
  );
}

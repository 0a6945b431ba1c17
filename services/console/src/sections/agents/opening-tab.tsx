import type { ReactNode } from 'react';
import { DEFAULT_MAX_REPEATS, DEFAULT_MAX_STEPS, type ToolEntry } from '#contracts';
import styles from '../../definitions/definitions.module.css';
import { Editable } from '../../definitions/editable';
import { unlessEmpty } from '../../definitions/emptiness';
import { TemplateEditor } from '../../definitions/template-editor';
import { ValueFields } from '../../definitions/value-fields';
import { Card, NumberField, SelectField, TextArea } from '../../kit';
import { entryNames } from './agent-edits';
import type { AgentProps } from './agent-props';
import { pathsOfAgent } from './prompt-editor';
import { ToolList } from './tool-list';

const TIME_ZONES = [{ value: '', label: 'UTC' }, ...Intl.supportedValuesOf('timeZone')];

export function OpeningTab({ editing, library }: AgentProps): ReactNode {
  const { value: agent, patch } = editing.draft;
  return (
    <div className={`split ${styles.sheet}`}>
      <div className="stack">
        <Card
          title="Opening"
          description="When a conversation opens, these tools run in order, and then the greeting is said."
        >
          <ToolList
            editing={editing}
            library={library}
            field="on_start"
            namedOnly
            entries={agent.on_start}
            taken={entryNames(agent.on_start)}
            withEntries={(on_start) => ({ ...agent, on_start: on_start as ToolEntry[] | undefined })}
          />
          <Editable>
            <TemplateEditor
              prose
              optional
              label="Greeting"
              minHeight={60}
              paths={pathsOfAgent(agent)}
              value={agent.greeting ?? ''}
              error={editing.errorOf('greeting')}
              onChange={(text) => patch({ greeting: unlessEmpty(text) })}
            />
          </Editable>
        </Card>
        <Card title="Variables" description="Defaults for {vars.name}. A conversation can set its own.">
          <Editable>
            <ValueFields
              noun="variable"
              value={agent.variables}
              onChange={(values) => patch({ variables: unlessEmpty(values) })}
            />
          </Editable>
        </Card>
      </div>
      <Card title="Settings">
        <Editable>
          <TextArea
            optional
            label="Description"
            hint="Other agents read this to decide when to hand off."
            value={agent.description ?? ''}
            error={editing.errorOf('description')}
            onChange={(text) => patch({ description: unlessEmpty(text) })}
          />
          <SelectField
            label="Time zone"
            options={TIME_ZONES}
            value={agent.time_zone ?? ''}
            error={editing.errorOf('time_zone')}
            onChange={(zone) => patch({ time_zone: unlessEmpty(zone) })}
          />
          <NumberField
            label="Most model replies in a turn"
            placeholder={String(DEFAULT_MAX_STEPS)}
            value={agent.max_steps}
            error={editing.errorOf('max_steps')}
            onChange={(max_steps) => patch({ max_steps })}
          />
          <NumberField
            label="Most repeats of a call in a turn"
            hint="For tools that are not safe to send twice."
            placeholder={String(DEFAULT_MAX_REPEATS)}
            value={agent.max_repeats}
            error={editing.errorOf('max_repeats')}
            onChange={(max_repeats) => patch({ max_repeats })}
          />
        </Editable>
      </Card>
    </div>
  );
}

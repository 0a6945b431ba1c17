import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import { type CaseResult, type CaseTurn, LIMITS, type Simulation, type SuiteCase } from '#contracts';
import { path } from '../../../api';
import { Editable } from '../../../definitions/editable';
import { unlessEmpty } from '../../../definitions/emptiness';
import { NameSelect } from '../../../definitions/name-select';
import { Card, NumberField, Segmented, TextArea, TextField } from '../../../kit';
import { ApprovalFields } from './approval-fields';
import type { PartProps } from './case-props';
import { ExpectationFields } from './expectation-fields';
import { ItemList } from './item-list';
import { ResultFields } from './result-fields';
import { SettingFields } from './setting-fields';
import { TurnFields } from './turn-fields';

const SCRIPTS = [
  { value: 'turns', label: 'Written turns' },
  { value: 'simulate', label: 'Simulated user' },
] as const;
const BLANK_TURN: CaseTurn = { input: '' };
const SIMULATED_TURNS = 6;

export function CaseForm({ actions, ...props }: PartProps<SuiteCase> & { actions: ReactNode }): ReactNode {
  const { value, onChange, field, scope } = props;
  const recording = value.recorded_from && (
    <>
      Recorded from <Link to={path`/activity/conversations/${value.recorded_from}`}>a conversation</Link>.
    </>
  );
  return (
    <Editable>
      <Card title="Case" description={recording} actions={actions}>
        <TextField
          label="Name"
          value={value.name}
          error={scope.errorOf(`${field}.name`)}
          onChange={(name) => onChange({ ...value, name })}
        />
        <Script {...props} />
      </Card>
      <Card
        title="Results"
        description="What tools answer in this case. A tool without a matching result answers with its sample reply."
      >
        <ItemList<CaseResult>
          noun="result"
          items={value.results ?? []}
          blank={{ tool: '', output: '' }}
          hasFault={(index) => scope.errorOf(`${field}.results[${index}]`) !== undefined}
          onChange={(results) => onChange({ ...value, results: unlessEmpty(results) })}
        >
          {(result, change, index) => (
            <ResultFields
              value={result}
              onChange={change}
              field={`${field}.results[${index}]`}
              scope={scope}
            />
          )}
        </ItemList>
      </Card>
      <Card
        title="Approvals"
        description="A call that needs approval gets it, unless the case decides otherwise."
      >
        <ApprovalFields
          value={value.approvals}
          field={`${field}.approvals`}
          scope={scope}
          onChange={(approvals) => onChange({ ...value, approvals })}
        />
      </Card>
      <Card title="Starts with">
        <SettingFields {...props} />
      </Card>
    </Editable>
  );
}

/** Who plays the user: the case's own turns, or a model. */
function Script({ value, onChange, field, scope }: PartProps<SuiteCase>): ReactNode {
  const { turns, simulate, expect, ...rest } = value;
  // Switching back brings back what was there.
  const [other, setOther] = useState<Partial<SuiteCase>>();

  function choose(script: 'turns' | 'simulate'): void {
    const model = scope.library.models[0]?.name ?? '';
    const blank =
      script === 'turns'
        ? { turns: [BLANK_TURN] }
        : { simulate: { model, goal: '', max_turns: SIMULATED_TURNS } };
    setOther({ turns, simulate, expect });
    onChange({ ...rest, ...(other?.[script] ? other : blank) });
  }

  return (
    <>
      <div>
        <Segmented
          label="The user's part"
          options={SCRIPTS}
          value={simulate ? 'simulate' : 'turns'}
          onChange={choose}
        />
      </div>
      {simulate ? (
        <>
          <SimulationFields
            value={simulate}
            field={`${field}.simulate`}
            scope={scope}
            onChange={(next) => onChange({ ...value, simulate: next })}
          />
          <h3>Checks of the whole conversation</h3>
          {!expect && scope.errorOf(`${field}.expect`) && (
            <p className="field-error" role="alert">
              Add a check.
            </p>
          )}
          <ExpectationFields
            value={expect}
            field={`${field}.expect`}
            scope={scope}
            onChange={(next) => onChange({ ...value, expect: next })}
          />
        </>
      ) : (
        <ItemList
          noun="turn"
          items={turns ?? []}
          blank={BLANK_TURN}
          fewest={1}
          hasFault={(index) => scope.errorOf(`${field}.turns[${index}]`) !== undefined}
          onChange={(next) => onChange({ ...value, turns: next })}
        >
          {(turn, change, index) => (
            <TurnFields value={turn} onChange={change} field={`${field}.turns[${index}]`} scope={scope} />
          )}
        </ItemList>
      )}
    </>
  );
}

function SimulationFields({ value, onChange, field, scope }: PartProps<Simulation>): ReactNode {
  return (
    <>
      <TextArea
        label="The user's goal"
        placeholder="Get a refund for order 1042, and be impatient."
        value={value.goal}
        error={scope.errorOf(`${field}.goal`)}
        onChange={(goal) => onChange({ ...value, goal })}
      />
      <div className="columns">
        <NameSelect
          label="Played by"
          placeholder="Choose a model"
          items={scope.library.models}
          value={value.model}
          error={scope.errorOf(`${field}.model`)}
          onChange={(model) => onChange({ ...value, model })}
        />
        <NumberField
          label="Most turns"
          min={1}
          max={LIMITS.turnsPerCase}
          step={1}
          value={value.max_turns || undefined}
          error={scope.errorOf(`${field}.max_turns`)}
          onChange={(max_turns = 0) => onChange({ ...value, max_turns })}
        />
      </div>
    </>
  );
}

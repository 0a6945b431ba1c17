import { Copy, FlaskConical, Plus, Trash2 } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { useSearchParams } from 'react-router';
import { type Agent, LIMITS, type Suite, type SuiteCase } from '#contracts';
import { useCan } from '../../../api';
import shared from '../../../definitions/definitions.module.css';
import { Editable } from '../../../definitions/editable';
import type { Editing } from '../../../definitions/editing';
import { unlessEmpty } from '../../../definitions/emptiness';
import type { BodyOf } from '../../../definitions/kinds';
import { type Library, named, namesOf } from '../../../definitions/library';
import { NameSelect } from '../../../definitions/name-select';
import { freeName } from '../../../definitions/names';
import { Badge, Button, Empty, TextField } from '../../../kit';
import styles from '../suites.module.css';
import { CaseForm } from './case-form';

const SEARCHED_FROM = 12;

interface TabProps {
  editing: Editing<BodyOf<Suite>>;
  library: Library;
}

export function CasesTab({ editing, library }: TabProps): ReactNode {
  const { draft, errorOf } = editing;
  const { agent, description = '', cases } = draft.value;
  const linked = useSearchParams()[0].get('case');
  // Until one is chosen, the link's case is looked for anew, as the list that was at hand may not have had it.
  const [chosen, setChosen] = useState<number>();
  const index = Math.max(0, Math.min(chosen ?? namesOf(cases).indexOf(linked ?? ''), cases.length - 1));
  const shown = cases[index];

  const hasFault = (at: number): boolean => errorOf(`cases[${at}]`) !== undefined;
  const [seenError, setSeenError] = useState<Error | null>(null);
  if (editing.error !== seenError) {
    setSeenError(editing.error);
    const faulty = cases.findIndex((_, at) => hasFault(at));
    if (faulty >= 0 && !hasFault(index)) setChosen(faulty);
  }

  const sheet = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (seenError) sheet.current?.querySelector('.field-error')?.scrollIntoView({ block: 'center' });
  }, [seenError]);

  function add(added: SuiteCase): void {
    draft.patch({ cases: [...cases, { ...added, name: freeName(added.name, namesOf(cases), ' ') }] });
    setChosen(cases.length);
  }

  function change(changed: SuiteCase): void {
    setChosen(index);
    draft.patch({ cases: cases.with(index, changed) });
  }

  const isFull = cases.length >= LIMITS.casesPerSuite;
  const addButton = useCan('define') && (
    <Button icon={Plus} disabled={isFull} onClick={() => add({ name: 'New case', turns: [{ input: '' }] })}>
      Add case
    </Button>
  );
  const caseActions = shown && addButton && (
    <>
      <Button size="small" variant="ghost" icon={Copy} disabled={isFull} onClick={() => add(shown)}>
        Duplicate
      </Button>
      <Button
        size="small"
        variant="ghost"
        icon={Trash2}
        onClick={() =>
          editing.remove(`Removed the case ${shown.name}.`, {
            ...draft.value,
            cases: cases.toSpliced(index, 1),
          })
        }
      >
        Remove case
      </Button>
    </>
  );
  return (
    <div ref={sheet} className={`${shared.sheet} ${styles.cases}`}>
      <div className="stack">
        <Editable>
          <NameSelect
            label="Agent"
            placeholder="Choose an agent"
            items={library.agents}
            value={agent}
            error={errorOf('agent')}
            onChange={(name) => draft.patch({ agent: name })}
          />
          <TextField
            label="Description"
            optional
            value={description}
            error={errorOf('description')}
            onChange={(text) => draft.patch({ description: unlessEmpty(text) })}
          />
        </Editable>
        {shown && <CaseList cases={cases} current={index} hasFault={hasFault} onChoose={setChosen} />}
        {shown && addButton}
      </div>
      {shown ? (
        <CaseForm
          // After a removal, another case has this index.
          key={`${index} of ${cases.length}`}
          value={shown}
          field={`cases[${index}]`}
          scope={{ library, errorOf, states: statesOf(agent, library.agents) }}
          actions={caseActions}
          onChange={change}
        />
      ) : (
        <Empty icon={FlaskConical} title="No cases yet" action={addButton}>
          Write one, or press “Save as test” on a conversation with this agent.
        </Empty>
      )}
    </div>
  );
}

function statesOf(name: string, agents: readonly Agent[]): string[] {
  const reached = new Set([name]);
  for (const one of reached) for (const next of named(agents, one)?.handoffs ?? []) reached.add(next);
  return [...new Set([...reached].flatMap((one) => namesOf(named(agents, one)?.states ?? [])))];
}

interface ListProps {
  cases: readonly SuiteCase[];
  current: number;
  hasFault: (index: number) => boolean;
  onChoose: (index: number) => void;
}

function CaseList({ cases, current, hasFault, onChoose }: ListProps): ReactNode {
  const [search, setSearch] = useState('');
  return (
    <div className="field">
      <div className="field-label">Cases</div>
      {(cases.length >= SEARCHED_FROM || search) && (
        <TextField
          label="Find a case"
          hideLabel
          placeholder="Find a case"
          value={search}
          onChange={setSearch}
        />
      )}
      <ul className={styles.caseList} aria-label="Cases">
        {cases.map(
          ({ name }, index) =>
            (index === current || name.toLowerCase().includes(search.toLowerCase())) && (
              <li key={index}>
                <button type="button" aria-current={index === current} onClick={() => onChoose(index)}>
                  <span className="grow truncate">{name || 'Unnamed'}</span>
                  {hasFault(index) && <Badge tone="danger">Faulty</Badge>}
                </button>
              </li>
            ),
        )}
      </ul>
    </div>
  );
}

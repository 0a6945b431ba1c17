import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import type { ImportedTool, ToolImportReport } from '#contracts';
import { withLabels } from '../../../api';
import { Badge, type Column, Empty, formatCount, formatCountOf, LongTable, Notice } from '../../../kit';
import { sentenceOf, Switch, TextField, type Tone } from '../../../kit';
import styles from '../tools.module.css';
import type { RuleForm } from './import-form';

type Settings = RuleForm['settings'];

const FEW_ROWS = 10;

const ACTIONS: Record<ImportedTool['action'] | 'skipped' | 'gone', [label: string, tone: Tone]> = {
  skipped: ['Skipped', 'warning'],
  gone: ['Gone', 'warning'],
  updated: ['Changed', 'accent'],
  created: ['New', 'success'],
  unchanged: ['Unchanged', 'neutral'],
};

interface Row {
  action: keyof typeof ACTIONS;
  name: string;
  operation: string;
  notes: string[];
  /** What the rules that match it do together. */
  effects?: string[];
}

const COLUMNS: Column<Row>[] = [
  {
    header: 'Tool',
    cell: ({ name, operation, notes, effects }) => (
      <div className={styles.wrapped}>
        <span className="strong">{name}</span>{' '}
        <span className="muted mono">{operation.toLowerCase() !== name.toLowerCase() && operation}</span>
        {effects && (
          <span className={styles.tags}>
            {effects.map((effect) => (
              <Badge key={effect} tone="accent">
                {effect.charAt(0).toUpperCase() + effect.slice(1)}
              </Badge>
            ))}
          </span>
        )}
        {notes.map((note) => (
          <p key={note} className="muted small sentence">
            {note}
          </p>
        ))}
      </div>
    ),
  },
  {
    header: 'Outcome',
    width: 110,
    cell: ({ action }) => <Badge tone={ACTIONS[action][1]}>{ACTIONS[action][0]}</Badge>,
  },
];

export function ImportReport({
  report,
  rules = [],
}: {
  report: ToolImportReport;
  rules?: Settings[];
}): ReactNode {
  const [search, setSearch] = useState('');
  const [onlyNoted, setOnlyNoted] = useState(false);
  const isWanted = ({ name, operation, notes }: Row): boolean =>
    `${name} ${operation}`.toLowerCase().includes(search.trim().toLowerCase()) &&
    (!onlyNoted || notes.length > 0);
  const { tools, skipped, gone, not_chosen, missing_secrets, refusal } = report;
  const all: Row[] = [
    ...tools.map((tool) => ({
      ...tool,
      effects:
        tool.rules &&
        effectsOf(tool.rules.reduce<Settings>((sum, index) => ({ ...sum, ...rules[index] }), {})),
    })),
    ...skipped.map(({ id, operation, reason }): Row => ({
      action: 'skipped',
      name: id,
      operation,
      notes: [withRuleNumbers(withLabels(reason))],
    })),
    ...gone.map((tool): Row => ({
      ...tool,
      action: 'gone',
      notes: ['The import no longer offers it. The tool stays until you delete it.'],
    })),
  ];
  const groups = Object.entries(ACTIONS).map(([action, [label]]) => ({
    label,
    rows: all.filter((row) => row.action === action),
  }));
  const counts = [
    ...groups.flatMap(({ label, rows }) =>
      rows.length > 0 ? `${formatCount(rows.length)} ${label.toLowerCase()}` : [],
    ),
    ...(not_chosen > 0 ? [`${formatCount(not_chosen)} left out by your filters`] : []),
  ];
  const rows = groups.flatMap((group) => group.rows);

  return (
    <>
      <p role="status">{counts.join(', ') || 'The source offers no tools'}.</p>
      {refusal && <Notice tone="danger">{withLabels(refusal.message)}</Notice>}
      {missing_secrets.length > 0 && (
        <Notice tone="warning">
          Calls fail until these <Link to="/settings/secrets">secrets</Link> are set:{' '}
          {missing_secrets.join(', ')}.
        </Notice>
      )}
      {report.notes.map((note) => (
        <Notice key={note} tone="warning">
          <p className="sentence">{withRuleNumbers(withLabels(note))}</p>
        </Notice>
      ))}
      {rules.length > 0 && (
        <ul className={styles.effects} aria-label="Effects of the rules">
          {rules.map((rule, index) => (
            <li key={index}>
              <span className="strong">Rule {index + 1}</span> applies to{' '}
              {formatCountOf(tools.filter((tool) => tool.rules?.includes(index)).length, 'tool')}:{' '}
              {effectsOf(rule).join(', ')}.
            </li>
          ))}
        </ul>
      )}
      {rows.length > FEW_ROWS && (
        <div className="row wrap">
          <div className="grow">
            <TextField
              label="Search the operations"
              hideLabel
              type="search"
              placeholder="Search the operations"
              value={search}
              onChange={setSearch}
            />
          </div>
          <Switch label="Only with notes" checked={onlyNoted} onChange={setOnlyNoted} />
        </div>
      )}
      {rows.length > 0 && (
        <LongTable
          label="Operations"
          columns={COLUMNS}
          rows={rows.filter(isWanted)}
          rowKey={({ action, name, operation }) => `${action} ${name} ${operation}`}
          empty={<Empty title="No operation matches" />}
        />
      )}
    </>
  );
}

/** The API counts rules from 0, and the form from 1. */
function withRuleNumbers(note: string): string {
  return note.replace(/\brules\[(\d+)\]/g, (_, index) => `rule ${Number(index) + 1}`);
}

function effectsOf({ approval, mode, ...others }: Settings): string[] {
  return [
    ...(approval === undefined ? [] : [approval ? 'needs approval' : 'needs no approval']),
    ...(mode ? [sentenceOf(mode).toLowerCase()] : []),
    ...Object.keys(others).flatMap((field) => (field === 'match' ? [] : `sets ${field}`)),
  ];
}

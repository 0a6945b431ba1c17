import { structuredPatch } from 'diff';
import { Fragment, type ReactNode, useMemo } from 'react';
import { type JsonObject, stringifyJson } from '#json';
import { sentenceOf } from '../kit';
import styles from './definitions.module.css';

const LONGEST_MS = 1000;
const LABELS: Record<string, string> = {
  mock: 'Sample reply',
  timeout_ms: 'Time limit for an attempt (ms)',
  idempotent: 'Safe to send twice',
  once: 'Takes effect once',
  background: 'Run in the background',
};
const TAGS: Record<string, 'ins' | 'del'> = { '+': 'ins', '-': 'del' };

export function labelOf(field: string): string {
  return LABELS[field] ?? sentenceOf(field);
}

export function changedFields(before: JsonObject, after: JsonObject): string[] {
  return Object.keys({ ...after, ...before }).filter(
    (field) => linesOf(before[field]) !== linesOf(after[field]),
  );
}

/** Field by field, because the order of a definition's own fields means nothing. */
export function Differences(bodies: Record<'before' | 'after', object>): ReactNode {
  const { before, after } = bodies as Record<'before' | 'after', JsonObject>;
  const changed = changedFields(before, after);
  if (changed.length === 0)
    return <p className="muted">No difference shows. A stored key may have changed.</p>;
  return changed.map((field) => (
    <FieldDifference
      key={field}
      field={field}
      before={linesOf(before[field])}
      after={linesOf(after[field])}
    />
  ));
}

/** Without JSON's commas, which would mark the line above an added one as changed. */
function linesOf(value: unknown): string {
  if (value === undefined) return '';
  return `${typeof value === 'string' ? value : stringifyJson(value, 2).replace(/,$/gm, '')}\n`;
}

function FieldDifference({ field, before, after }: Record<'field' | 'before' | 'after', string>): ReactNode {
  const hunks = useMemo(
    () => structuredPatch('', '', before, after, '', '', { context: 3, timeout: LONGEST_MS })?.hunks,
    [before, after],
  );
  const label = labelOf(field);
  return (
    <div className="field" role="group" aria-label={`Changes to ${label}`}>
      <div className="field-label">{label}</div>
      <div className={`mono ${styles.diff}`}>
        {hunks?.map(({ lines }, hunk) => (
          <Fragment key={hunk}>
            {hunk > 0 && <span className="muted">⋯</span>}
            {lines.map((line, index) => {
              const Tag = TAGS[line.charAt(0)] ?? 'span';
              return <Tag key={index}>{`${line.charAt(0)} ${line.slice(1)}`}</Tag>;
            })}
          </Fragment>
        )) ?? <span className="muted">Too much has changed to compare line by line.</span>}
      </div>
    </div>
  );
}

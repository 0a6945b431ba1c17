import { CalendarClock, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link, useNavigate, useSearchParams } from 'react-router';
import type { Schedule } from '#contracts';
import { path, useCan, usePages } from '../../api';
import { pageOf } from '../../definitions/kinds';
import { named, namesOf } from '../../definitions/library';
import { NEW_NAME } from '../../definitions/list-page';
import { NameDialog } from '../../definitions/name-dialog';
import {
  Badge,
  Button,
  type Column,
  Empty,
  Notice,
  Page,
  PagedTable,
  RelativeTime,
  useDraftNames,
} from '../../kit';
import { DueTime } from './due-time';
import { PauseButton } from './pause-button';
import { RunStatus } from './run-status';
import { targetOf } from './schedule-body';
import styles from './schedules.module.css';

const COLUMNS: Column<Schedule>[] = [
  { header: 'Name', cell: ({ name }) => name },
  {
    header: 'Starts',
    cell(schedule) {
      const { kind, name } = targetOf(schedule);
      return (
        <span className="wraps">
          <Link to={path`/${kind}s/${name}`}>{name}</Link>
          <span className={`muted small ${styles.line}`}>{kind}</span>
        </span>
      );
    },
  },
  {
    header: 'When',
    cell: ({ in_words, time_zone }) => (
      <span>
        {in_words}
        <span className={`muted small ${styles.line}`}>{time_zone}</span>
      </span>
    ),
  },
  {
    header: 'Next',
    cell: ({ next_at, time_zone }) =>
      next_at ? <DueTime time={next_at} zone={time_zone} /> : <Badge>Paused</Badge>,
  },
  {
    header: 'Last run',
    cell: ({ last_run }) =>
      last_run && (
        <span>
          <RunStatus run={last_run} />
          <span className={`muted small ${styles.line}`}>
            <RelativeTime time={last_run.due_at} />
          </span>
        </span>
      ),
  },
  {
    header: 'Actions',
    hideHeader: true,
    align: 'right',
    cell: (schedule) => <PauseButton schedule={schedule} />,
  },
];

/**
 * With `?new`, it asks for a new one's name at once. It reads a page at a time, unlike other lists of definitions,
 * because each run changes it.
 */
export function SchedulesPage(): ReactNode {
  const list = usePages<Schedule>('/v1/schedules');
  const [search] = useSearchParams();
  const [isNaming, setNaming] = useState(search.has('new'));
  const navigate = useNavigate();
  const unsaved = useDraftNames('schedule.').filter((name) => list.rows && !named(list.rows, name));
  const create = useCan('define') && (
    <Button variant="primary" icon={Plus} onClick={() => setNaming(true)}>
      New schedule
    </Button>
  );
  const workflow = search.get('workflow');
  const newPageOf = (name: string): string =>
    `${pageOf('schedule', name)}?new${workflow ? path`&workflow=${workflow}` : ''}`;
  return (
    <Page title="Schedules" actions={create}>
      {unsaved.map((name) => (
        <Notice key={name} tone="accent">
          This browser holds unsaved edits to <Link to={newPageOf(name)}>{name}</Link>.
        </Notice>
      ))}
      <PagedTable
        label="Schedules"
        list={list}
        columns={COLUMNS}
        rowKey={({ name }) => name}
        rowLink={({ name }) => pageOf('schedule', name)}
        empty={
          <Empty icon={CalendarClock} title="No schedules yet" action={create}>
            A schedule starts a workflow, an agent or a tool at set times, such as every night.
          </Empty>
        }
      />
      {create && isNaming && list.rows && (
        <NameDialog
          title={workflow ? `New schedule for ${workflow}` : 'New schedule'}
          action="Continue"
          rule={NEW_NAME}
          hint="The name cannot be changed later."
          taken={namesOf(list.rows)}
          onClose={() => setNaming(false)}
          onName={(name) => void navigate(newPageOf(name))}
        />
      )}
    </Page>
  );
}

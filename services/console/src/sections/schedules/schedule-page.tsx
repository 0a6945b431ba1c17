import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Navigate, useParams, useSearchParams } from 'react-router';
import type { Schedule } from '#contracts';
import { path, useCan } from '../../api';
import { readCurrent } from '../../definitions/conditional-save';
import { Editable } from '../../definitions/editable';
import { useEditing } from '../../definitions/editing';
import { EditorPage } from '../../definitions/editor-page';
import { EditorRoute } from '../../definitions/editor-route';
import { resourceOf } from '../../definitions/kinds';
import { Notice } from '../../kit';
import { NextTimes, usePreview } from './next-times';
import { RecentRuns } from './recent-runs';
import styles from './schedules.module.css';
import { TargetFields } from './target-fields';
import { ownTimeZone } from './time-in-words';
import { NIGHTLY, TimingFields } from './timing-fields';

/** `/schedules/new?workflow=…` asks for a name first. Without that query, `new` is a name like any other. */
export function SchedulePage(): ReactNode {
  const name = useParams().name!;
  const [search] = useSearchParams();
  const workflow = search.get('workflow');
  if (name === 'new' && workflow && !search.has('new'))
    return <Navigate replace to={path`/schedules?new&workflow=${workflow}`} />;
  return <NamedSchedule name={name} workflow={workflow ?? ''} />;
}

function NamedSchedule({ name, workflow }: { name: string; workflow: string }): ReactNode {
  const found = useQuery({
    queryKey: ['/v1/schedules', 'named', name],
    async queryFn() {
      const schedule = await readCurrent<Schedule>(resourceOf('schedule', name));
      return { schedules: schedule ? [schedule] : [] };
    },
    // A name can be used again after a deletion.
    gcTime: 0,
  });
  return (
    <EditorRoute kind="schedule" library={found}>
      {(_name, { schedules: [saved] }) => <ScheduleEditor name={name} saved={saved} workflow={workflow} />}
    </EditorRoute>
  );
}

interface ScheduleEditorProps {
  name: string;
  saved: Schedule | undefined;
  /** What a new one starts. */
  workflow: string;
}

function ScheduleEditor({ name, saved, workflow }: ScheduleEditorProps): ReactNode {
  const editing = useEditing<Schedule>('schedule', name, saved, {
    cron: NIGHTLY,
    time_zone: ownTimeZone(),
    workflow,
    overlap: 'skip',
    paused: false,
  });
  const preview = usePreview(editing.draft.value);
  const [canDefine, canRun, canRead] = [useCan('define'), useCan('run'), useCan('read')];
  const notices = canDefine && !canRun && (
    <Notice>Your key lacks the run scope, so it can save a schedule only as paused.</Notice>
  );
  return (
    <EditorPage editing={editing} notices={notices} deletionWarning="Work that it has started goes on.">
      <div className={styles.scroller}>
        <div className="split">
          <Editable>
            <TimingFields editing={editing} previewError={preview.error} />
            <TargetFields editing={editing} />
          </Editable>
          <div className="stack">
            <NextTimes preview={preview} editing={editing} />
            {saved && canRead && <RecentRuns schedule={saved} />}
          </div>
        </div>
      </div>
    </EditorPage>
  );
}

import { Pause, Play } from 'lucide-react';
import type { ReactNode } from 'react';
import { etagOf, type Schedule } from '#contracts';
import { useAction, useCan } from '../../api';
import { saveOver } from '../../definitions/conditional-save';
import { bodyOf, resourceOf } from '../../definitions/kinds';
import { Button } from '../../kit';

/** It saves over the version that is shown, and so undoes nobody's edit. */
export function PauseButton({ schedule }: { schedule: Schedule }): ReactNode {
  const { name, paused } = schedule;
  const [canDefine, canRun] = [useCan('define'), useCan('run')];
  const toggling = useAction(
    () =>
      saveOver<Schedule>(
        resourceOf('schedule', name),
        { ...bodyOf(schedule), paused: !paused },
        etagOf(schedule),
      ),
    { refresh: ['/v1/schedules'], done: (saved) => `${name} ${saved.paused ? 'paused' : 'resumed'}` },
  );
  if (!canDefine || (paused && !canRun)) return null;
  const label = paused ? 'Resume' : 'Pause';
  return (
    <Button
      size="small"
      icon={paused ? Play : Pause}
      aria-label={`${label} ${name}`}
      busy={toggling.isPending}
      onClick={() => toggling.mutate()}
    >
      {label}
    </Button>
  );
}

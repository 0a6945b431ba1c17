import type { ReactNode } from 'react';
import { useNow } from '../../kit';
import styles from './schedules.module.css';
import { ownTimeZone, timeInWords } from './time-in-words';

/** In the schedule's zone, and also in the reader's where that reads otherwise. */
export function DueTime({ time, zone }: { time: string; zone: string }): ReactNode {
  const now = useNow();
  const [there, here] = [zone, ownTimeZone()].map((each) => timeInWords(time, each, now));
  return (
    <time dateTime={time}>
      {there}
      {here !== there && <span className={`muted small ${styles.line}`}>{here} your time</span>}
    </time>
  );
}

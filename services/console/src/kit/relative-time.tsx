import { type ReactNode, useEffect, useState } from 'react';

const REFRESH_MS = 30_000;
const RELATIVE = new Intl.RelativeTimeFormat('en', { numeric: 'always' });
const EXACT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'long' });
const UNITS = [
  ['year', 365 * 86_400_000],
  ['month', 30 * 86_400_000],
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const;

/** The present time, for text that tells how far off something is. */
export function useNow(): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), REFRESH_MS);
    return () => clearInterval(timer);
  }, []);
  return now;
}

export function RelativeTime({ time }: { time: string }): ReactNode {
  const now = useNow();
  const date = new Date(time);
  const aheadMs = date.getTime() - now;
  const unit = UNITS.find(([, ms]) => Math.abs(aheadMs) >= ms);
  return (
    <time className="nowrap" dateTime={time} title={EXACT.format(date)}>
      {unit ? RELATIVE.format(Math.trunc(aheadMs / unit[1]), unit[0]) : 'just now'}
    </time>
  );
}

import { type ReactNode, type RefObject, useImperativeHandle, useRef, useState } from 'react';
import { Link, useNavigate } from 'react-router';
import { Bar, type BarShapeProps, useActiveTooltipLabel } from 'recharts';
import type { Insights } from '#contracts';
import { Card } from '../../kit';
import { Swatch, TimeChart } from '../../kit/chart';
import styles from './insights.module.css';
import { listBehind, MeasureFigure, type Slice } from './measure-figure';
import type { Measure, Topic } from './measures';
import { formatPeriod } from './ranges';

/** One failure beside a thousand must still be seen, and hit with a pointer. */
const LEAST_BAR_HEIGHT = 4;

export interface PeriodSlice extends Slice {
  start: string;
}

interface TopicChartProps {
  topic: Topic;
  total: Slice;
  periods: PeriodSlice[];
  interval: Insights['interval'];
}

export function TopicChart({ topic, total, periods, interval }: TopicChartProps): ReactNode {
  const { title, measures, isStacked } = topic;
  const navigate = useNavigate();
  const activeStart = useRef<unknown>(undefined);
  const hasBars = periods.some(({ figures }) => measures.some((measure) => measure.amountOf(figures)));

  function openActivePeriod(wantsLast: boolean): void {
    const period = periods.find(({ start }) => start === activeStart.current);
    const measure = period && measures.filter((one) => one.amountOf(period.figures)).at(wantsLast ? -1 : 0);
    const list = measure && listBehind(period, measure);
    if (list) void navigate(list);
  }

  return (
    <Card title={title}>
      <dl className={styles.totals}>
        {measures.map((measure) => (
          <div key={measure.label}>
            <dt className="row muted small">
              <Swatch colour={measure.colour} />
              {measure.label}
            </dt>
            <dd className="stat-value">
              <MeasureFigure slice={total} measure={measure} />
            </dd>
          </div>
        ))}
      </dl>
      {hasBars ? (
        <StillWhilePressed>
          <div onKeyDown={({ key, shiftKey }) => key === 'Enter' && openActivePeriod(shiftKey)}>
            <TimeChart
              label={`${title} by ${interval}`}
              points={periods}
              unit={measures[0]!.unit}
              formatPeriod={(start) => formatPeriod(start, interval)}
            >
              <ActivePeriod ref={activeStart} />
              {measures.map((measure) => (
                <Bar
                  key={measure.label}
                  name={measure.label}
                  dataKey={({ figures }: PeriodSlice) => measure.amountOf(figures)}
                  stackId={isStacked ? title : undefined}
                  fill={measure.colour}
                  maxBarSize={48}
                  shape={(bar: BarShapeProps) => <LinkedBar bar={bar} measure={measure} />}
                  isAnimationActive={false}
                />
              ))}
            </TimeChart>
          </div>
        </StillWhilePressed>
      ) : (
        <p className={`chart muted ${styles.noBars}`}>{topic.whenEmpty}</p>
      )}
    </Card>
  );
}

/** New figures replace the bars' elements, which would lose a click that has begun. */
function StillWhilePressed({ children }: { children: ReactNode }): ReactNode {
  const [held, setHeld] = useState<ReactNode>();
  const release = (): void => setHeld(undefined);
  return (
    <div
      onPointerDown={({ button }) => button === 0 && setHeld(children)}
      onClick={release}
      onMouseLeave={release}
      onPointerCancel={release}
    >
      {held ?? children}
    </div>
  );
}

/** Only a child of the chart can ask which period the arrow keys are on. */
function ActivePeriod({ ref }: { ref: RefObject<unknown> }): ReactNode {
  const start = useActiveTooltipLabel();
  useImperativeHandle(ref, () => start, [start]);
  return null;
}

function LinkedBar({ bar, measure }: { bar: BarShapeProps; measure: Measure }): ReactNode {
  const period = bar.payload as PeriodSlice;
  const amount = measure.amountOf(period.figures);
  if (!amount) return null;
  const height = Math.max(bar.height, LEAST_BAR_HEIGHT);
  const shape = (
    <rect x={bar.x} y={bar.y + bar.height - height} width={bar.width} height={height} fill={measure.colour} />
  );
  const list = listBehind(period, measure);
  if (!list) return shape;
  return (
    <Link
      className={styles.bar}
      to={list}
      tabIndex={-1}
      aria-label={`${measure.label}, ${period.name}: ${measure.unit.format(amount)}`}
    >
      {shape}
    </Link>
  );
}

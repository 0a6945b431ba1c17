import type { ReactNode } from 'react';
import { Area, Bar, ReferenceLine } from 'recharts';
import type { UsageGroup } from '#contracts';
import { Card, formatDay } from '../../kit';
import { chartColour, Legend, TimeChart } from '../../kit/chart';
import { amountOf, type Measure } from './measures';
import { daysOf, today } from './months';

/** `parts` and `total` are absent for a day that has not come. */
interface Point {
  start: string;
  parts?: number[];
  total?: number;
}

function pointsOf(month: string, groups: readonly UsageGroup[], measure: Measure): Point[] {
  let total = 0;
  return daysOf(month).map((day) => {
    const group = groups.find((one) => one.day === day);
    if (!group && day > today()) return { start: day };
    total += group ? amountOf(measure, group) : 0;
    return {
      start: day,
      total,
      parts: measure.parts.map((part) => (group ? amountOf({ parts: [part] }, group) : 0)),
    };
  });
}

interface DayChartsProps {
  month: string;
  days: readonly UsageGroup[];
  measure: Measure;
  limit?: number;
}

export function DayCharts({ month, days, measure, limit }: DayChartsProps): ReactNode {
  const points = pointsOf(month, days, measure);
  const series = measure.parts.map(({ label }, index) => ({ label, colour: chartColour(index) }));
  const chart = { points, unit: measure, formatPeriod: formatDay };
  return (
    <div className="charts">
      <Card title="By day" actions={<Legend series={series} />}>
        <TimeChart label={`${measure.label} by day`} {...chart}>
          {series.map(({ label, colour }, index) => (
            <Bar
              key={label}
              name={label}
              dataKey={`parts.${index}`}
              stackId="day"
              fill={colour}
              isAnimationActive={false}
            />
          ))}
        </TimeChart>
      </Card>
      <Card title="Running total">
        <TimeChart label={`Running total of ${measure.label.toLowerCase()}`} {...chart}>
          <Area
            name="Total"
            dataKey="total"
            stroke={chartColour(0)}
            strokeWidth={2}
            fill={chartColour(0)}
            fillOpacity={0.12}
            isAnimationActive={false}
          />
          {limit !== undefined && (
            <ReferenceLine
              y={limit}
              ifOverflow="extendDomain"
              stroke="var(--danger)"
              strokeDasharray="4 4"
              label={{
                value: `Limit ${measure.format(limit)}`,
                position: 'insideTopLeft',
                fill: 'var(--danger)',
              }}
            />
          )}
        </TimeChart>
      </Card>
    </div>
  );
}

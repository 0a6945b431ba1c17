import type { ReactNode } from 'react';
import { CartesianGrid, ComposedChart, ResponsiveContainer, Tooltip, XAxis, YAxis } from 'recharts';
import type { Unit } from './format';

const AXIS = { tickLine: false, axisLine: false, tick: { fill: 'var(--text-muted)' } };
const TOOLTIP_STYLE = {
  background: 'var(--surface-raised)',
  border: '1px solid var(--border)',
  borderRadius: 'var(--radius)',
  boxShadow: 'var(--shadow-raised)',
};

export const chartColour = (index: number): string => `var(--chart-${index + 1})`;

interface TimeChartProps {
  label: string;
  points: readonly { start: string }[];
  unit: Unit;
  formatPeriod: (start: string) => string;
  /** Recharts' bars, areas and lines. */
  children: ReactNode;
}

/** The axes and the tooltip. With the focus on it, the arrow keys move from period to period. */
export function TimeChart({ label, points, unit, formatPeriod, children }: TimeChartProps): ReactNode {
  return (
    <div className="chart">
      <ResponsiveContainer>
        <ComposedChart data={points} aria-label={label} margin={{ top: 8, right: 22 }} barGap={0}>
          <CartesianGrid vertical={false} stroke="var(--border)" />
          <XAxis
            {...AXIS}
            dataKey="start"
            tickFormatter={formatPeriod}
            interval="equidistantPreserveStart"
            minTickGap={24}
          />
          <YAxis {...AXIS} width="auto" allowDecimals={false} tickFormatter={unit.formatShort} />
          <Tooltip
            isAnimationActive={false}
            separator=": "
            cursor={{ stroke: 'var(--border-strong)' }}
            contentStyle={TOOLTIP_STYLE}
            itemStyle={{ color: 'var(--text)', padding: 0 }}
            labelFormatter={(start) => typeof start === 'string' && formatPeriod(start)}
            formatter={(amount) => unit.format(Number(amount))}
          />
          {children}
        </ComposedChart>
      </ResponsiveContainer>
    </div>
  );
}

export function Legend({ series }: { series: readonly { label: string; colour: string }[] }): ReactNode {
  return series.map(({ label, colour }) => (
    <span key={label} className="row muted small">
      <Swatch colour={colour} />
      {label}
    </span>
  ));
}

export function Swatch({ colour }: { colour: string }): ReactNode {
  return <span className="chart-swatch" style={{ background: colour }} />;
}

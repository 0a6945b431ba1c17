import type { TimeRange } from '#contracts';

/** Builds a WHERE clause with its parameters. A filter that is not given leaves no trace, so each set has its own plan. */
export class Conditions {
  readonly values: unknown[] = [];
  private readonly parts: string[] = [];

  get sql(): string {
    return this.parts.join(' AND ');
  }

  /** Gives the placeholder of a new parameter. */
  bind(value: unknown): string {
    return `$${this.values.push(value)}`;
  }

  add(condition: string): void {
    this.parts.push(condition);
  }

  /** Null asks for NULL, and undefined for nothing. */
  equal(columns: Record<string, unknown>): void {
    for (const [column, value] of Object.entries(columns)) {
      if (value !== undefined) this.add(`${column} ${value === null ? 'IS NULL' : `= ${this.bind(value)}`}`);
    }
  }

  within(column: string, { from, to }: TimeRange): void {
    if (from) this.add(`${column} >= ${this.bind(from)}`);
    if (to) this.add(`${column} < ${this.bind(to)}`);
  }
}

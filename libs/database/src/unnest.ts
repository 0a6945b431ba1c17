export type SqlType = 'uuid' | 'text' | 'int' | 'bigint' | 'float8' | 'bool' | 'timestamptz';

/** Many rows as the parameters of one statement: an array for each column. */
export interface Unnest<Row> {
  /** Such as `unnest($1::uuid[], $2::text[]) AS alias (id, name)`, for a FROM clause. */
  sql(firstParameter: number): string;
  /** A value that is missing becomes NULL. */
  parameters(rows: readonly Row[]): unknown[];
  /** The number of parameters. */
  width: number;
}

export function unnest<Row>(alias: string, columns: { [Name in keyof Row]-?: SqlType }): Unnest<Row> {
  const names = Object.keys(columns) as (keyof Row & string)[];
  return {
    width: names.length,
    sql(firstParameter) {
      const arrays = names.map((name, index) => `$${firstParameter + index}::${columns[name]}[]`);
      return `unnest(${arrays.join(', ')}) AS ${alias} (${names.join(', ')})`;
    },
    parameters: (rows) =>
      names.map((name) =>
        arrayParameter(
          columns[name],
          rows.map((row) => row[name]),
        ),
      ),
  };
}

function arrayParameter(type: SqlType, items: readonly unknown[]): unknown {
  return type === 'text' ? binaryTextArray(items as (string | undefined)[]) : items;
}

const TEXT_TYPE_OID = 25;
const HEADER_BYTES = 20;

/**
 * A `text[]` in PostgreSQL's binary format. `pg` would escape every quote instead, which for 17 MB of JSON
 * blocks the event loop for 1.2 s of CPU, against 11 ms here.
 */
function binaryTextArray(items: readonly (string | null | undefined)[]): Buffer {
  const size = items.reduce((sum: number, item) => sum + 4 + Buffer.byteLength(item ?? ''), HEADER_BYTES);
  const buffer = Buffer.allocUnsafe(size);
  const [dimensions, mayHoldNulls, firstIndex] = [1, 1, 1];
  let offset = 0;
  for (const field of [dimensions, mayHoldNulls, TEXT_TYPE_OID, items.length, firstIndex]) {
    offset = buffer.writeInt32BE(field, offset);
  }
  for (const item of items) {
    const length = typeof item === 'string' ? buffer.write(item, offset + 4) : -1;
    offset = buffer.writeInt32BE(length, offset) + Math.max(length, 0);
  }
  return buffer;
}

import { stringify } from 'csv-stringify/sync';

/**
 * CSV that is safe to open in a spreadsheet, whoever wrote its cells.
 * @param isContinuation These rows follow others in one file, and so get no header.
 */
export function writeCsv(rows: object[], columns: string[], { isContinuation = false } = {}): string {
  return stringify(rows, {
    columns,
    header: !isContinuation,
    // Without the mark, Excel reads UTF-8 as a local code page.
    bom: !isContinuation,
    record_delimiter: 'windows',
    escape_formulas: true,
    // Where a spreadsheet splits at one of these, what follows could otherwise begin a formula.
    quoted_match: /[;\t\r\n]/,
    cast: { object: String },
  });
}

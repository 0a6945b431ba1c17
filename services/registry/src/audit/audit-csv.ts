import { type TextFile, ToolbusError } from '#contracts';
import { writeCsv } from '#csv';
import { stringifyJson } from '#json';
import { MIB } from '../storage/byte-limit';
import { type AuditSearch, type Position, positionOf } from './audit-search';

const MAX_ENTRIES = 100_000;
/** Of names and details. It leaves room for ids, times and quoting in one message of the bus. */
const MAX_TEXT_BYTES = 16 * MIB;
/** Other requests get their turn between two of these. */
const ENTRIES_PER_READ = 2000;

const COLUMNS = ['at', 'action', 'target', 'key_id', 'key_name', 'actor', 'user_digest', 'details', 'id'];

/** All that the search finds, or a refusal: an auditor could not tell that a file had been cut. */
export async function auditCsvOf(search: AuditSearch): Promise<TextFile> {
  const { count, bytes } = await search.measure(MAX_ENTRIES + 1);
  if (count > MAX_ENTRIES || bytes > MAX_TEXT_BYTES) {
    throw new ToolbusError(
      'too_large',
      `A CSV file holds at most ${MAX_ENTRIES} entries, with ${MAX_TEXT_BYTES} bytes of names and details. Narrow it with from and to, or page through GET /v1/audit.`,
    );
  }
  const parts: string[] = [];
  for (let before: Position | undefined; ;) {
    const entries = await search.newest(ENTRIES_PER_READ, before);
    const rows = entries.map((entry) => ({
      ...entry,
      details: entry.details && stringifyJson(entry.details),
    }));
    parts.push(writeCsv(rows, COLUMNS, { isContinuation: before !== undefined }));
    if (entries.length < ENTRIES_PER_READ) return { name: 'audit.csv', text: parts.join('') };
    before = positionOf(entries.at(-1)!);
  }
}

// A list is stored in chunks, so that starting an item reads only a small part of it.
import { jsonBytes, type Payloads } from '../../payloads';
import type { ListChunk, ListEntry, Loop } from '../../state';
import { initialCounts } from './item-counts';

const CHUNK_BYTES = 64 * 1024;

export function newLoop(payloads: Payloads, entries: ListEntry[]): Loop {
  const chunks: ListChunk[] = [];
  let start = 0;
  let bytes = 0;
  for (const [index, entry] of entries.entries()) {
    bytes += jsonBytes(entry);
    if (bytes < CHUNK_BYTES && index < entries.length - 1) continue;
    chunks.push({ start, entries: payloads.store('list_entries', entries.slice(start, index + 1)) });
    start = index + 1;
    bytes = 0;
  }
  return { list: payloads.store('list_chunks', chunks), next: 0, counts: initialCounts(entries.length) };
}

export async function readEntry(payloads: Payloads, { list }: Loop, index: number): Promise<ListEntry> {
  const chunk = (await payloads.read(list)).findLast(({ start }) => start <= index) as ListChunk;
  const entries = await payloads.read(chunk.entries);
  if (index === chunk.start + entries.length - 1) payloads.forget(chunk.entries);
  return entries[index - chunk.start] as ListEntry;
}

import { buffer } from 'node:stream/consumers';
import { type CallRecord, type FileAccess, fileSummaryOf, type FileSummary, LIMITS } from '#contracts';
import { ToolbusError, type VisibleFile } from '#contracts';
import type { FileClient } from '#files';

/** Those of the named files that the call holds, with their bytes as far as they fit. An endpoint can write any id. */
export async function visibleFiles(
  client: FileClient,
  { tenant_id, call }: CallRecord,
  named: FileSummary[] = [],
): Promise<VisibleFile[]> {
  const { id, user, conversation_id, repeat_of } = call;
  const found = new Map<string, VisibleFile>();
  let room: number = LIMITS.mcpFileBytes;
  try {
    for (const holder of [conversation_id ?? id, ...(repeat_of ? [repeat_of] : [])]) {
      const access = { tenant_id, user, exact_user: user === undefined, conversation_id: holder };
      const ids = named.map((file) => file.id).filter((each) => !found.has(each));
      for (const file of await client.describe(access, ids)) {
        const fits = file.size <= room;
        if (fits) room -= file.size;
        found.set(file.id, {
          ...fileSummaryOf(file),
          data: fits ? await base64Of(client, access, file.id) : undefined,
        });
      }
    }
  } catch (error) {
    // The call has run, so its text, which names every file, is worth more than a refusal.
    if (!(error instanceof ToolbusError)) throw error;
  }
  return [...found.values()];
}

async function base64Of(client: FileClient, access: FileAccess, id: string): Promise<string> {
  return (await buffer((await client.open(access, id)).bytes)).toString('base64');
}

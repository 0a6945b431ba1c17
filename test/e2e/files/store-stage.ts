import { hash, randomUUID } from 'node:crypto';
import { type BusConnection, connectBus } from '#bus';
import type { Config } from '#config';
import type { NewFile } from '#contracts';
import { type FileBytes, FileClient } from '#files';
import { createLog, Tracing } from '#telemetry';
import { gate, type ToolbusOptions, until } from '#testing';
import { useToolbus } from '../agents/stage';

export const sha256 = (bytes: Uint8Array) => hash('sha256', bytes);

export async function collect(chunks: AsyncIterable<Uint8Array>): Promise<Buffer> {
  const all: Uint8Array[] = [];
  for await (const chunk of chunks) all.push(chunk);
  return Buffer.concat(all);
}

/** Sends `head`, and `tail` once its gate is open. */
export function pausedAfter(head: Uint8Array, tail: Uint8Array = Buffer.from('end')) {
  const pause = gate();
  async function* bytes() {
    yield head;
    await pause.wait();
    yield tail;
  }
  return { pause, bytes: bytes() };
}

const END_WAIT_FOR_FAILED_PUTS = `
  UPDATE orchestrator.file_contents SET puts_end_at = now()
  WHERE tenant_id = $1 AND status = 'discarded' AND has_object AND open_puts > 0 AND puts_end_at > now()`;

/** Empty, unless test/s3 is running these tests again with a bucket. */
export const bucketSettings: Record<string, string> = {};

/** Adds a `FileClient` to each stage, as the gateway and the executor have one. */
export function useFileStore(options: ToolbusOptions = {}) {
  let connection: BusConnection | undefined;
  afterAll(() => connection?.close());
  const newStage = useToolbus(async () => ({ ...options, env: { ...bucketSettings, ...options.env } }));
  return async function fileStage(tenantFields?: Parameters<typeof newStage>[0]) {
    const stage = await newStage(tenantFields);
    const { api, toolbus } = stage;
    connection ??= await connectBus({
      natsUrl: toolbus.natsUrl,
      service: 'gateway',
      log: createLog('silent'),
      tracing: new Tracing(),
      config: { natsReplicas: 1 },
    });
    const files = new FileClient(connection.bus, { patienceMs: 1000 } as Config);
    const access = { tenant_id: api.id };
    /** The tenant's uploads and stored bytes, whether or not a file has them. */
    const contents = () =>
      toolbus.sql('SELECT * FROM orchestrator.file_contents WHERE tenant_id = $1', [api.id]);
    return {
      ...stage,
      files,
      access,
      store: (bytes: FileBytes | string, { user, ...fields }: Partial<NewFile> & { user?: string } = {}) =>
        files.store(
          {
            id: randomUUID(),
            context: { ...access, user, limits: tenantFields?.limits ?? {} },
            media_type: 'application/octet-stream',
            ...fields,
          },
          typeof bytes === 'string' ? Buffer.from(bytes) : bytes,
        ),
      read: async (id: string, offset?: number) => collect((await files.open(access, id, offset)).bytes),
      exists: async ({ id }: { id: string }) => (await api.send('GET', `/v1/files/${id}`)).status === 200,
      contents,
      /** A bucket may fail any upload once. The two minutes that its repeat then delays a purge are skipped. */
      untilContents: (count: number) =>
        until(`${count} contents to be left`, async () => {
          await toolbus.sql(END_WAIT_FOR_FAILED_PUTS, [api.id]);
          return (await contents()).length === count;
        }),
      /** Changes all of the tenant's rows in one of the orchestrator's tables, as time would. */
      update: (table: string, change: string) =>
        toolbus.sql(`UPDATE orchestrator.${table} SET ${change} WHERE tenant_id = $1`, [api.id]),
    };
  };
}

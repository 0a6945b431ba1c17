import { setTimeout as sleep } from 'node:timers/promises';
import { ToolOperations } from '#contracts';
import { Transport } from '../../../../libs/sdk/src/http/transport';
import { rethrow } from '../client/api';
import type { Work } from '../client/client-command';
import { findServer } from '../client/find-server';
import { printToStderr } from '../client/printing';
import { checkPrefix } from './bridged-tools';
import { BRIDGE_ACTOR } from './kept-edits';
import { type ServeOptions, ServedTools } from './served-tools';
import { serverCommandOf } from './server-command';
import { SupervisedServer } from './supervised-server';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** How long running calls get to end, and then how long those that are cut off get to be reported. */
const DRAIN_MS = 10_000;
const REPORT_MS = 2000;

export const bridge: Work<ServeOptions & { env?: string[] }> = async (api, options, ...command) => {
  const server = new SupervisedServer(serverCommandOf(command, options.env));
  checkPrefix(options.prefix);
  // A wrong address or key is reported at once. From then on, the bridge waits out any outage.
  await api.request(ToolOperations.list, { query: { limit: 1 } });
  const { url, apiKey } = findServer(options);
  const actor = options.actor ? `${options.actor}, by ${BRIDGE_ACTOR}` : BRIDGE_ACTOR;
  const transport = new Transport(new URL(url), apiKey, Infinity, actor);

  let fail!: (error: unknown) => void;
  const failed = new Promise<never>((_, reject) => (fail = reject));
  const tools = new ServedTools(transport, server, options, fail);
  try {
    await Promise.race([serve(server, tools), failed, stopSignal()]).catch(rethrow);
    printToStderr('Stopping once the running calls have ended. A second Ctrl-C does not wait.');
  } finally {
    const closed = tools.close();
    await Promise.race([closed, stopSignal(), sleep(DRAIN_MS, null, { ref: false })]);
    await server.stop();
    await Promise.race([closed, sleep(REPORT_MS, null, { ref: false })]);
    // A request that waits for Toolbus to come back would keep the process alive.
    setTimeout(() => process.exit(), 100).unref();
  }
};

async function serve(server: SupervisedServer, tools: ServedTools): Promise<void> {
  let isUpdateDue = false;
  const update = async (): Promise<void> => {
    isUpdateDue = false;
    // A server that has ended is listed again once it is back.
    if (server.current?.isOpen) await tools.update(server.current, false);
  };
  const first = await server.start();
  const firstUpdate = tools.update(first, true);
  let updates = firstUpdate;
  server.onToolsChanged = () => {
    if (isUpdateDue) return;
    isUpdateDue = true;
    updates = updates
      .then(update)
      .catch(({ message }: Error) => printToStderr(`The tools stay as they were. ${message}`));
  };
  await firstUpdate;
  await server.keepRunning(first);
}

/** The listeners stay, so that no later signal ends the process before its child. */
function stopSignal(): Promise<void> {
  return new Promise((resolve) => STOP_SIGNALS.forEach((signal) => process.on(signal, () => resolve())));
}

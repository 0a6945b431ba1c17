import type { Call, Transfer, Turn } from '#contracts';
import { Retries } from '../http/retries';
import type { Request, Transport } from '../http/transport';

export type ToolbusEvent = { id?: number } & (
  | { name: 'turn.started'; data: Turn }
  | { name: 'turn.finished'; data: Turn }
  | {
      name: 'call.started' | 'call.awaiting_approval' | 'call.awaiting_connection' | 'call.finished';
      data: Call;
    }
  | { name: 'text.delta' | 'speech'; data: { text: string } }
  | { name: 'text.reset'; data: object }
  | { name: 'tools.found'; data: { tools: string[]; query?: string } }
  | { name: 'state.changed'; data: { from: string | null; state: string } }
  | { name: 'agent.changed'; data: { from: string | null; agent: string } }
  | { name: 'conversation.ended'; data: { reason: string; transfer?: Transfer } }
);

/** Each stored event once and in order, over as many connections as it takes. A gap in the deltas is a `text.reset`. */
export async function* resumedEvents(
  transport: Transport,
  requestAfter: (lastId: number) => Request,
  lastId = 0,
  onOpen?: () => void,
): AsyncGenerator<ToolbusEvent, never> {
  const retries = new Retries(transport.patienceMs, { signal: requestAfter(lastId).signal });
  const opened = (): void => {
    retries.reset();
    onOpen?.();
  };
  for (let isResumed = false; ; isResumed = true) {
    let owesReset = isResumed;
    try {
      for await (const event of transport.events(requestAfter(lastId), opened)) {
        if (event.id !== undefined && event.id <= lastId) continue;
        if (owesReset) yield { name: 'text.reset', data: {} };
        owesReset = false;
        lastId = event.id ?? lastId;
        yield event as ToolbusEvent;
      }
    } catch (error) {
      await retries.after(error);
    }
  }
}

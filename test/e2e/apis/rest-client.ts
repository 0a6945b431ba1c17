import { OPERATIONS } from '#contracts';
import type { EventStream } from '#testing';
import { Events, type OpenClient } from './api-client';

function requestFor(id: string, input: object): [method: string, path: string, body?: object] {
  const { method, path, query } = OPERATIONS.find((operation) => operation.id === id)!;
  const rest: Record<string, any> = { ...input };
  const take = (name: string) => {
    const value = encodeURIComponent(rest[name]);
    delete rest[name];
    return value;
  };
  const filled = path.replace(/\{(\w+)\}/g, (_, name) => take(name));
  const pairs = Object.keys(query.properties).flatMap((name) =>
    name in rest ? `${name}=${take(name)}` : [],
  );
  return [method, `${filled}?${pairs.join('&')}`, ['GET', 'DELETE'].includes(method) ? undefined : rest];
}

async function collect(stream: EventStream, events: Events) {
  for await (const { id, event: name, data } of stream) {
    if (name === 'error') events.end(data);
    else events.seen.push({ id: id ? Number(id) : undefined, name, data });
  }
  events.end();
}

export const openRest: OpenClient = (toolbus) => {
  const client = toolbus.client();
  const open: EventStream[] = [];
  return {
    async send(operation, input, headers) {
      const [method, path, sent] = requestFor(operation, input);
      const { status, body = {} } = await client.send(method, path, sent, headers);
      return { status, body };
    },
    async stream(operation, input, headers) {
      const [method, path, body] = requestFor(operation, input);
      const events = new Events();
      try {
        open.push(await client.events(method, path, body && { ...body, stream: true }, headers));
        void collect(open.at(-1)!, events).catch((error) => events.end(error));
      } catch (refusal) {
        events.end(JSON.parse(/\{.*/s.exec(String(refusal))![0]));
      }
      return events;
    },
    close: () => open.forEach((stream) => stream.close()),
  };
};

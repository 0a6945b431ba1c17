import { connect, createInbox, headers as createHeaders, type Msg } from 'nats';
import { parseStoredJson, stringifyJson } from '#json';
import { until } from '#testing';
import { type ApiReply, Events, type Headers, type OpenClient } from './api-client';

export const PATIENCE_MS = 60_000;

export function natsHeaders(values: Headers) {
  const headers = createHeaders();
  for (const [name, value] of Object.entries(values)) headers.set(name, value);
  return headers;
}

export function replyOf(message: Msg): ApiReply {
  return { status: Number(message.headers!.get('Toolbus-Status')), body: parseStoredJson(message.string()) };
}

/** As an outside client, from an account of its own. */
export const openNats: OpenClient = async (toolbus) => {
  const nats = await connect(toolbus.nats.clientOptions());
  return {
    async send(operation, input, headers) {
      const options = { headers: natsHeaders(headers), timeout: PATIENCE_MS };
      return replyOf(await nats.request(`toolbus.api.v1.${operation}`, stringifyJson(input), options));
    },
    async stream(operation, input, headers) {
      const events = new Events();
      let isOpen = false;
      const reply = createInbox();
      nats.subscribe(reply, {
        callback(_error, message) {
          const { body } = replyOf(message);
          if (body.name === 'stream.opened') isOpen = true;
          else if (body.name === 'stream.ended') events.end();
          else if (body.name === 'error') events.end(body.data);
          else if (body.name !== 'stream.heartbeat') events.seen.push(body);
        },
      });
      nats.publish(`toolbus.stream.v1.${operation}`, stringifyJson(input), {
        reply,
        headers: natsHeaders(headers),
      });
      await until('the stream to open', () => isOpen || events.ended);
      return events;
    },
    close: () => nats.close(),
  };
};

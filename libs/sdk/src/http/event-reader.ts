import { createParser } from 'eventsource-parser';
import { parseJson } from '#json';
import { errorOfProblem, type Problem } from './problem';

export interface RawEvent {
  id?: number;
  name: string;
  data: unknown;
}

/** Reads server-sent events. Toolbus ends a stream early with an `error` event, which is thrown. */
export async function* readEvents(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<RawEvent> {
  const decoder = new TextDecoder();
  const parsed: RawEvent[] = [];
  const parser = createParser({
    onEvent: ({ id, event = 'message', data }) =>
      parsed.push({
        ...(id && { id: Number(id) }),
        name: event,
        data: parseJson(data, { maxDepth: Infinity }),
      }),
  });
  for await (const chunk of chunks) {
    parser.feed(decoder.decode(chunk, { stream: true }));
    for (const event of parsed.splice(0)) {
      if (event.name === 'error') throw errorOfProblem(event.data as Problem);
      yield event;
    }
  }
}

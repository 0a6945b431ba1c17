import type { ToolbusOptions } from '#testing';
import { fakeEndpoint } from '#testing';
import { calling, object, offered, string, useToolbus } from '../agents/stage';

export const SEARCH_ALL = { tools: [{ match: '*', search: true }] };
export const searching = (query: unknown) => calling('search_tools', { query });
export const foundIn = (request: any): string[] =>
  offered(request).slice(offered(request).indexOf('search_tools') + 1);
export const lastResult = (request: any): string => request.messages.at(-1).content;

/** No two have a word in common. */
const SHOP = {
  refund_payment: 'Returns money',
  track_parcel: 'Locates shipments',
  book_table: 'Reserves restaurant seats',
  weather_forecast: 'Predicts rain',
};

/** Each stage has the shop's tools, all on one endpoint, whose path is the tool's name. */
export function useSearchingTurns(options?: ToolbusOptions) {
  const newStage = useToolbus(options);
  return async function stage() {
    const t = await newStage();
    const endpoint = await t.using(fakeEndpoint({ body: 'ok' }));
    const save = (name: string, fields: object = {}) =>
      t.api.put(`/v1/tools/${name}`, {
        description: SHOP[name as keyof typeof SHOP],
        parameters: object({ ref: string }),
        target: { type: 'webhook', url: `${endpoint.url}/${name}` },
        ...fields,
      });
    await Promise.all(Object.keys(SHOP).map((name) => save(name)));
    return {
      ...t,
      endpoint,
      save,
      /** Saves `size` tools for each word, such as `amber_0`. */
      async saveGroups(words: string[], size: number, fields: object = {}) {
        for (const word of words)
          await Promise.all(Array.from({ length: size }, (_, at) => save(`${word}_${at}`, fields)));
      },
      chat: async (messages: object[], fields: object = {}) =>
        t.api.send('POST', '/openai/v1/chat/completions', { model: 'agent', messages, ...fields }),
    };
  };
}

import { type Client, type TestToolbus, until } from '#testing';

export const CALL_PRICE = 300;
export const PLANS = JSON.stringify({ master: { call_prices: { custom_micros: CALL_PRICE } } });
/** A fake reply then costs as many micro-units as it has tokens. */
export const MODEL_PRICE = {
  price: { input_micros_per_million_tokens: 1_000_000, output_micros_per_million_tokens: 1_000_000 },
};

type Query = Record<string, string | number | boolean | undefined>;

export function pathOf(resource: string, query: Query = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  return `/v1/${resource}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

export const insights = (api: Client, query?: Query) => api.get(pathOf('insights', query));

/** The items of every page. */
export async function listed(api: Client, resource: string, query: Query = {}): Promise<any[]> {
  const { data, next_cursor } = await api.get(pathOf(resource, query));
  return next_cursor ? [...data, ...(await listed(api, resource, { ...query, cursor: next_cursor }))] : data;
}

export const idsOf = (items: { id: string }[]) => items.map(({ id }) => id);

export function folded({ sql }: TestToolbus) {
  const unfolded = 'TABLE executor.insight_endings UNION ALL TABLE orchestrator.insight_endings';
  return until('the endings to be folded', async () => (await sql(unfolded)).length === 0);
}

import { until } from '#testing';
import { object, useToolbus } from '../agents/stage';

export const range = (length: number) => Array.from({ length }, (_, index) => index);
export const echo = ({ body }: any) => ({ body });
/** A loop over the input's `list`, which gives each item to the tool as `n`. */
export const loopOf = (tool: string, fields: object = {}) => ({
  id: 'each',
  tool,
  for_each: '{input.list}',
  arguments: { n: '{item}' },
  ...fields,
});

/** As `useToolbus`, with the means to save and run the workflow `flow`, whose input has `list` and `value`. */
export function useWorkshop(options?: Parameters<typeof useToolbus>[0]) {
  const stage = useToolbus(options);
  return async function workshop() {
    const t = await stage();
    const read = ({ id }: any) => t.api.get(`/v1/workflow-runs/${id}`);
    const runUntil = (run: any, what: string, holds: (run: any) => unknown) =>
      until(what, async () => {
        const current = await read(run);
        return holds(current) && current;
      });
    return {
      ...t,
      read,
      runUntil,
      save: (nodes: object[], fields: object = {}, name = 'flow') =>
        t.api.put(`/v1/workflows/${name}`, { parameters: object({ list: {}, value: {} }), nodes, ...fields }),
      run: (input: object = {}, fields: object = {}) =>
        t.api.post('/v1/workflow-runs', { workflow: 'flow', input, ...fields }),
      ended: (run: any) => runUntil(run, 'the run to end', ({ finished_at }) => finished_at),
      async items({ id }: any, query = 'limit=200', node = 'each') {
        const items: any[] = [];
        for (let cursor = ''; ;) {
          const page = await t.api.get(`/v1/workflow-runs/${id}/nodes/${node}/items?${query}${cursor}`);
          items.push(...page.data);
          if (!page.next_cursor) return items;
          cursor = `&cursor=${page.next_cursor}`;
        }
      },
    };
  };
}

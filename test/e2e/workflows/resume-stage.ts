import type { EndpointReply, ToolbusOptions } from '#testing';
import { useToolbus } from '../agents/stage';

export const REFUSE: EndpointReply = { status: 400, body: { error: 'No' } };
/** The request arrives and its reply does not, so the call is `unknown`. */
export const LOSE: EndpointReply = { drop: true };

export const step = (id: string, fields: object = {}) => ({
  id,
  tool: 'act',
  arguments: { what: id },
  ...fields,
});
export const loop = (fields: object = {}) =>
  step('each', { for_each: '{input.list}', arguments: { what: '{item}' }, ...fields });

/** A tenant whose tool `act` does `what` it is told, except where `faults` has another reply for that. */
export function useResuming(options?: ToolbusOptions) {
  const stage = useToolbus(options);
  return async (toolFields: object = {}) => {
    const t = await stage();
    const { api } = t;
    const faults: Record<string, EndpointReply | (() => Promise<EndpointReply>) | undefined> = {};
    const endpoint = await t.tool('act', toolFields, ({ body: { what } }) => {
      const fault = faults[what];
      return typeof fault === 'function'
        ? fault()
        : (fault ?? { body: { did: what, pin: `pin-of-${what}` } });
    });
    return {
      ...t,
      faults,
      endpoint,
      sent: () => endpoint.requests.map(({ body }) => body.what),
      mend: () => Object.keys(faults).forEach((what) => (faults[what] = undefined)),
      async run(nodes: object[], fields: object = {}) {
        await api.put('/v1/workflows/flow', { nodes });
        return api.post('/v1/workflow-runs', { workflow: 'flow', ...fields });
      },
      resume: ({ id }: any) => api.post(`/v1/workflow-runs/${id}/resume`, {}),
      /** Gives the cause of the 409. */
      async refusal({ id }: any) {
        const { status, body } = await api.send('POST', `/v1/workflow-runs/${id}/resume`, {});
        expect(status).toBe(409);
        return body.detail;
      },
      resolve: (id: string, outcome: string) => api.post(`/v1/calls/${id}/resolve`, { outcome }),
      retry: (id: string, body = {}) => api.post(`/v1/calls/${id}/retry`, body),
      needingAttention: async () => (await api.get('/v1/calls?needs_attention=true')).data,
    };
  };
}

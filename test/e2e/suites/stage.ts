import { fakeModel, type ModelScript, until } from '#testing';
import { useToolbus } from '../agents/stage';

export { calling, object, string } from '../agents/stage';

export const lastMessage = (request: any) => request.messages.at(-1);

/** A model for any number of trials at once. It makes the calls that the user writes as JSON, and otherwise echoes. */
export function obedient(request: any) {
  const { role, content } = lastMessage(request);
  if (role === 'user' && content.startsWith('[')) return { calls: JSON.parse(content) };
  return role === 'user' ? `You said: ${content}` : `Result: ${content}`;
}

/** The input on which `obedient` makes these calls, in one step. */
export const asking = (...calls: [name: string, args?: object][]) =>
  JSON.stringify(calls.map(([name, args = {}]) => ({ name, arguments: args })));

/** The agents' stage, with the suite `suite` for its agent `agent`. */
export function useSuites(options?: Parameters<typeof useToolbus>[0]) {
  const agentStage = useToolbus(options);

  return async function stage(tenantFields?: Parameters<typeof agentStage>[0]) {
    const base = await agentStage(tenantFields);
    const { api } = base;
    const suite = (cases: object[], name = 'suite') =>
      api.put(`/v1/suites/${name}`, { agent: 'agent', cases });
    const run = (fields: object = {}) => api.post('/v1/suite-runs', { suite: 'suite', ...fields });
    const runWhen = ({ id }: any, isReached: (run: any) => unknown) =>
      until('the run to get there', async () => {
        const current = await api.get(`/v1/suite-runs/${id}`);
        return isReached(current) && current;
      });
    return {
      ...base,
      suite,
      run,
      runWhen,
      start: (fields: object = {}) => run({ wait: false, ...fields }),
      ended: (started: any) => runWhen(started, ({ finished_at }) => finished_at),
      /** Saves a suite of this one case, runs it, and gives the case's outcome. */
      async outcomeOf(fields: object) {
        await suite([{ name: 'case', ...fields }]);
        return (await run()).cases[0];
      },
      /** Saves another fake model, such as a judge. */
      async model(name: string, script: ModelScript, fields: object = {}) {
        const model = await base.using(fakeModel(script));
        await api.put(`/v1/models/${name}`, { ...model.definition, ...fields });
        return model;
      },
    };
  };
}

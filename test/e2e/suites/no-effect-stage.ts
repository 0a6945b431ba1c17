import { type ToolbusOptions, until } from '#testing';
import { calling, useSuites } from './stage';

/** A model that makes these calls, one step each, after every message of the user. */
export const callingInTurn =
  (...calls: [name: string, args?: object][]) =>
  ({ messages }) => {
    const sinceUser = messages.slice(messages.findLastIndex(({ role }) => role === 'user'));
    const next = calls[sinceUser.filter(({ role }) => role === 'tool').length];
    return next ? calling(...next) : 'Done.';
  };

/** As `useSuites`. A stage runs one case on the agent `agent`. */
export function useRuns(options: ToolbusOptions = {}) {
  const newStage = useSuites(options);
  return async function stage(tenantFields?: Parameters<typeof newStage>[0]) {
    const t = await newStage(tenantFields);
    const startCase = async (fields: object = {}, runFields: object = {}) => {
      await t.suite([{ name: 'The case', turns: [{ input: 'Hello' }], ...fields }]);
      return t.start(runFields);
    };
    /** At any depth, oldest first. */
    const callsOf = async (run: { id: string }): Promise<any[]> => {
      const { data } = await t.api.get('/v1/calls?include_tests=true&limit=200');
      return data.filter(({ suite_run_id }) => suite_run_id === run.id).reverse();
    };
    /** The outcome of the run's case, with its `run` and `calls`. */
    const endedCase = async (started: { id: string }) => {
      const run = await t.ended(started);
      return { ...run.cases[0], run, calls: await callsOf(run) };
    };
    return {
      ...t,
      startCase,
      endedCase,
      runCase: async (fields?: object, runFields?: object) => endedCase(await startCase(fields, runFields)),
      /** Whatever has committed so far has then reached billing and the audit log. */
      outboxesEmptied: () =>
        until('the outboxes to empty', async () => {
          const tables = ['executor', 'orchestrator', 'registry'].map(
            (each) => `SELECT id FROM ${each}.usage_outbox`,
          );
          return (await t.toolbus.sql(tables.join(' UNION '))).length === 0;
        }),
    };
  };
}

export type Stage = Awaited<ReturnType<ReturnType<typeof useRuns>>>;

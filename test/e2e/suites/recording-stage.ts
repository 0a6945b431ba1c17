import { asking, lastMessage, obedient, useSuites } from './stage';

/** As `obedient`, but it also answers files and notes. */
export function scripted(request: any) {
  const { role, content } = lastMessage(request);
  if (typeof content !== 'string') return 'I see a file.';
  // A late result or an appended instruction is put in brackets too.
  if (role === 'user' && /^\[(?!\{)/.test(content)) return 'Noted.';
  return obedient(request);
}

/** The suites' stage, with ways to hold a conversation, add it to the suite, and replay it. */
export function useRecording(options?: Parameters<typeof useSuites>[0]) {
  const suiteStage = useSuites(options);

  return async function stage() {
    const t = await suiteStage();
    const ensureSuite = async () => {
      if ((await t.api.send('GET', '/v1/suites/suite')).status === 404) await t.suite([]);
    };
    const add = async ({ conversation_id }: any, fields: object = {}) => {
      await ensureSuite();
      return t.api.send('POST', '/v1/suites/suite/cases', { conversation_id, ...fields });
    };
    return {
      ...t,
      add,
      ask: (calls: Parameters<typeof asking>, fields: object = {}) =>
        t.turn({ input: asking(...calls), ...fields }),
      askNext: (turn: any, calls: Parameters<typeof asking>, fields: object = {}) =>
        t.next(turn, { input: asking(...calls), ...fields }),
      /** Adds the conversation, and gives its case once a replay has passed. */
      async record(turn: any) {
        const { status, body } = await add(turn);
        expect([status, body.detail]).toEqual([201, undefined]);
        const { status: outcome, reasons, conversation_id } = (await t.run()).cases.at(-1);
        expect([outcome, reasons]).toEqual(['passed', []]);
        return { recorded: body.cases.at(-1), replay: { conversation_id }, text: JSON.stringify(body) };
      },
      async workflow(name: string, definition: object, toolFields: object = {}) {
        await t.api.put(`/v1/workflows/${name}`, definition);
        await t.api.put(`/v1/tools/${name}`, { target: { type: 'workflow', name }, ...toolFields });
      },
    };
  };
}

// Compiled against the package's declarations, and never run.
import { connect, type Json, type JsonObject, tool } from 'toolbus/sdk';
import { z } from 'zod';

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function typeOf<A>(value: A): { is<B>(...proof: Same<A, B> extends true ? [] : [never]): void };

const shorthand = tool({
  name: 'shorthand',
  parameters: {
    town: { param_type: 'string', required: true },
    days: { param_type: 'integer' },
    type: { param_type: 'string', enum: ['C', 'F'], required: false },
  },
  fn: (args) => typeOf(args).is<{ town: string; days?: number; type?: 'C' | 'F' }>(),
});

const schema = tool({
  name: 'schema',
  parameters: {
    type: 'object',
    required: ['stops'],
    properties: {
      stops: {
        type: 'array',
        items: { type: 'object', required: ['at'], properties: { at: { type: 'string' } } },
      },
      note: { type: ['string', 'null'] },
      seat: { anyOf: [{ type: 'integer' }, { const: 'any' }] },
      extra: {},
    },
  },
  fn: (args) =>
    typeOf(args).is<{ stops: { at: string }[]; note?: string | null; seat?: number | 'any'; extra?: Json }>(),
});

const zod = tool({
  name: 'zod',
  parameters: z.object({ town: z.string(), days: z.number().default(1) }),
  fn(args, { id, signal }) {
    typeOf(args).is<{ town: string; days: number }>();
    typeOf({ id, signal }).is<{ id: string; signal: AbortSignal }>();
  },
});

const bare = tool({ name: 'bare', fn: (args) => typeOf(args).is<JsonObject>() });

tool({
  name: 'mismatch',
  parameters: { town: { param_type: 'string', required: true } },
  // @ts-expect-error town is a string
  fn: ({ town }: { town: number }) => town,
});

const bus = await connect();
const seq = await bus.open({ agent: 'desk' }, { tools: [shorthand, schema, zod, bare, 'end_call'] });
typeOf((await seq.gen().turn()).calls[0]!.tool_version).is<number | null>();
for await (const event of seq.events()) if (event.name === 'speech') typeOf(event.data.text).is<string>();
await bus.tools.save('copy', await bus.tools.get('original'));
// @ts-expect-error there is no such mode
await bus.tools.save('faulty', { mode: 'pretend' });

const stored = await bus.files.upload('scan.pdf');
seq.gen({ input: ['Look', stored, new Blob([]), { type: 'file', file_id: stored.id }] });
tool({
  name: 'file',
  parameters: z.object({ scan: z.file() }),
  fn: ({ scan }) => typeOf(scan.size).is<number>(),
});
await bus.tools.save('tagged', { tags: ['shop'] });
await bus.models.save('main', { provider: 'openai', model: 'm', accepts: ['image/*'] });
await bus.agents.save('desk', { model: 'main', tools: ['end_call', { match: 'tag:shop', search: true }] });
// @ts-expect-error a conversation cannot use a pattern
await bus.open('main', { tools: [{ match: '*' }] });

const draft = await bus.agents.save('desk', { model: 'main' }, { draft: true });
await bus.open({ agent: 'desk', agent_version: draft.version });
await bus.suites.save('smoke', { agent: 'desk', cases: [{ name: 'Greets', turns: [{ input: 'Hi' }] }] });
typeOf((await bus.suiteRuns.create('smoke', { repeats: 3 })).cases[0]!.pass_rate).is<number>();
typeOf((await bus.insights.get({ group_by: 'agent', from: new Date() })).totals.calls.count).is<number>();
// @ts-expect-error there is no such grouping
await bus.insights.get({ group_by: 'user' });

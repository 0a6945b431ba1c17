import fc from 'fast-check';
import { LIMITS, newId, runOfTurn } from '#contracts';
import { fillText } from '#placeholders';
import { STATE_FORMAT } from '../../../storage/formats';
import { advance, type Command } from '../../advance';
import { applyCallUpdate } from '../../call-update';
import { Change } from '../../change';
import { blankState, openRun } from '../../new-conversation';
import { EVENT_FORMAT, PAYLOAD_FORMAT, Payloads } from '../../payloads';
import { cancelTurn } from '../../stop-work';
import { newRun } from '../run';
import { namedParts } from './named-parts';

const range = (length: number) => Array.from({ length }, (_, index) => index);

/** A run with the executor around it. Between changes it is stored as text, and nothing is cached. */
class World {
  id = newId();
  stateText = STATE_FORMAT.write(blankState(newId(), { tenant_id: newId(), limits: {} }, new Date()));
  rows = new Map<string, unknown>();
  items: any[] = [];
  orders: any[] = [];
  open: any[] = [];
  largestState = 0;
  run: any;

  /** Each node is a loop with a `length`, whose calls name their node and item. */
  async start(loops: any[]) {
    const nodes = loops.map(({ length, ...fields }, at) => ({
      ...{ id: `n${at}`, tool: 'send', for_each: `{input.lists[${at}]}`, arguments: { at, n: '{item}' } },
      ...fields,
    }));
    const setup: any = {
      definition: { name: 'flow', version: 1, nodes },
      tools: [{ name: 'send', version: 1, parameters: {} }],
    };
    const input = { full: { lists: loops.map(({ length }) => range(length)) } };
    await this.change((change) =>
      openRun(change, { id: this.id, run: newRun(change.payloads, setup, input) }, {}),
    );
    return this;
  }

  async change(command: Command) {
    const payloads = new Payloads(async (ref) =>
      this.rows.get('payload' in ref ? `p${ref.payload}` : `e${ref.event}`),
    );
    const state = STATE_FORMAT.read(this.stateText, payloads);
    payloads.lastId = state.lastPayloadId;
    const itemsOf = async ({ position }) => this.items.filter((item) => item.position === position);
    const change = new Change({ state, payloads }, new Date(), itemsOf);
    await advance(change, command);
    this.stateText = STATE_FORMAT.write(state);
    this.largestState = Math.max(this.largestState, this.stateText.length);
    for (const { id, text } of payloads.newRows()) this.rows.set(`p${id}`, PAYLOAD_FORMAT.read(text).value);
    for (const { id, text } of change.eventRows) this.rows.set(`e${id}`, EVENT_FORMAT.read(text).data);
    this.items.push(...change.items);
    for (const effect of change.effects) {
      if (effect.type === 'send_call') for (const list of [this.orders, this.open]) list.push(effect.order);
      if (effect.type === 'report_finished_turn') this.run = runOfTurn(effect.turn);
    }
  }

  /** Every update comes twice. */
  async end(order: any, status: string) {
    this.open.splice(this.open.indexOf(order), 1);
    order.status = status;
    const call = { id: order.id, status, output: status === 'succeeded' ? order.arguments.n : null };
    const update: any = { revision: 1, call, synthesis: { model_content: status, variables: {} } };
    await this.change(async (change) => {
      for (const each of [update, update]) await applyCallUpdate(change, each);
    });
  }

  openOf(at: number) {
    return this.open.filter((order) => order.arguments.at === at);
  }
}

test('in any order of outcomes, each item is ordered at most once, and the run says what happened', async () => {
  const loop = fc.record({
    length: fc.nat(9),
    concurrency: fc.integer({ min: 1, max: 4 }),
    on_error: fc.constantFrom('fail', 'continue'),
    when: fc.constantFrom(undefined, { value: '{index}', matches: { multipleOf: 2 } }),
  });
  const status = fc.constantFrom(...Array(8).fill('succeeded'), 'failed', 'unknown', 'rejected');
  const steps = fc.array(fc.tuple(fc.nat(), status), { minLength: 27, maxLength: 27 });
  const loops = fc.array(loop, { minLength: 1, maxLength: 3 });
  const property = fc.asyncProperty(loops, steps, fc.nat(80), async (loops, steps, cancelAt) => {
    const world = await new World().start(loops);
    let orderedAtStop: number | undefined;
    for (const [step, [choice, status]] of steps.entries()) {
      if (world.run) break;
      for (const [at, { concurrency }] of loops.entries())
        expect(world.openOf(at).length).toBeLessThanOrEqual(concurrency);
      if (step === cancelAt) await world.change((change) => cancelTurn(change, world.id));
      const order = world.open[choice % world.open.length];
      const isFatal = status !== 'succeeded' && loops[order.arguments.at]!.on_error === 'fail';
      if (isFatal || step === cancelAt) orderedAtStop ??= world.orders.length;
      await world.end(order, status);
    }

    const { orders, run } = world;
    expect([world.open, orders.length]).toEqual([[], orderedAtStop ?? orders.length]);
    expect(new Set(orders.map(({ arguments: { at, n } }) => `${at} ${n}`)).size).toBe(orders.length);
    expect(run.calls.map(({ id, status }) => [id, status])).toEqual(
      orders.map(({ id, status }) => [id, status]),
    );
    if (orderedAtStop === undefined) expect(run.status).toBe('succeeded');
    if (run.status !== 'succeeded')
      expect(run.status === 'unknown').toBe(orders.some(({ status }) => status === 'unknown'));
    for (const [at, { length }] of loops.entries()) {
      const node = run.nodes[`n${at}`];
      const having = (...statuses: string[]) =>
        orders.filter((order) => order.arguments.at === at && statuses.includes(order.status));
      const { skipped, cancelled, ...counts } = node.items;
      const [succeeded, failed, unknown] = [
        having('succeeded'),
        having('failed', 'rejected'),
        having('unknown'),
      ];
      expect(counts).toEqual({
        ...{ total: length, pending: 0, open: 0 },
        ...{ succeeded: succeeded.length, failed: failed.length, unknown: unknown.length },
      });
      expect(skipped + cancelled + succeeded.length + failed.length + unknown.length).toBe(length);
      const outputs = range(length).map((n) =>
        succeeded.some((order) => order.arguments.n === n) ? n : null,
      );
      expect(node.output).toEqual(node.status === 'succeeded' ? outputs : null);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

test('the state of a large loop does not grow with its list, and its calls keep their places', async () => {
  const world = await new World().start([{ length: 2 * LIMITS.listedItems, on_error: 'continue' }]);
  const [slow] = world.open;
  while (world.open.length > 1)
    await world.end(world.open[1 + (world.orders.length % (world.open.length - 1))], 'succeeded');
  await world.end(slow, 'unknown');
  expect(world.largestState).toBeLessThan(5000);
  expect(world.run.calls.map(({ status }) => status)).toEqual(['unknown', ...Array(20).fill('succeeded')]);
  expect(world.run.calls_omitted).toBe(2 * LIMITS.listedItems - 21);
});

test('loops side by side share the open calls, and leave a place for one that starts later', async () => {
  const wide = { length: 400, concurrency: LIMITS.loopConcurrency };
  const world = await new World().start([wide, wide, wide, { length: 1 }, { ...wide, needs: ['n3'] }]);
  const shares = () => range(5).map((at) => world.openOf(at).length);
  expect(shares()).toEqual([85, 85, 84, 1, 0]);
  await world.end(world.openOf(3)[0], 'succeeded');
  for (const order of [...world.open]) await world.end(order, 'succeeded');
  expect(shares()).toEqual([64, 64, 64, 0, 64]);
});

test('the parts of a scope that a template names fill it as the whole does', () => {
  const key = fc.constantFrom('a', 'b');
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(fc.nat(9), fc.array(tie('value'), { maxLength: 3 }), fc.dictionary(key, tie('value'))),
  }));
  const path = fc.array(fc.constantFrom('.a', '.b', '[0]', '[2]'), { maxLength: 3 });
  const property = fc.property(value, fc.array(path), (input: any, paths) => {
    const template = paths.map((steps) => `{input${steps.join('')}}`).join(' ');
    expect(fillText(template, namedParts(template, { input }))).toBe(fillText(template, { input }));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

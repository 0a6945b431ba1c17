import fc from 'fast-check';
import { derivedId, hasCallEnded, newId, ToolbusError } from '#contracts';
import { stringifyJson } from '#json';
import { clientHistory } from '../completions/client-history';
import { jobOf } from '../generation/job';
import { messageView } from '../messages/history-message';
import { callsIn, filesOfParts, textOfParts, textParts } from '../messages/message';
import { offersOf } from '../prompts/offers';
import { ToolFinder } from '../search/tool-finder';
import { STATE_FORMAT } from '../storage/formats';
import { acceptMessage, acceptTurn } from './accept';
import { advance, type Command } from './advance';
import { discardCallUpdate, applyCallUpdate } from './call-update';
import { Change } from './change';
import { completeErasure, deleteConversation, forgetCalls } from './deletion';
import { forkConversation } from './fork';
import { applyGenerationReport } from './generation-report';
import { blankState, openChat, openCompletion, openRun } from './new-conversation';
import { areCallsBlocked, hasInterruptedCall, readOrder } from './order-call';
import { EVENT_FORMAT, PAYLOAD_FORMAT, Payloads } from './payloads';
import { cancelTurn, failOpenTurns, interruptTurn, keepOnlyHeard } from './stop-work';
import { isTurnWaiting } from './waiting';
import { newRun } from './workflow/run';

const USER = 'user-8812';
const APPROVAL = { status: 'awaiting_approval' };
const connection = (connector) => ({ status: 'awaiting_connection', connector, connect_url: 'https://link' });
const [MAIL, DRIVE] = [connection('mail'), connection('drive')];
/** `waits` is what the executor reports of its calls in turn, before they end. A gap is an attempt. */
const tool = (name, fields = {}) => ({ name, version: 1, parameters: { type: 'object' }, ...fields });
const tools = [
  tool('plain'),
  tool('background', { background: true }),
  tool('approved', { approval: true, waits: [APPROVAL], speech: { during: { text: 'Wait.' } } }),
  tool('connected', { waits: [MAIL, DRIVE, undefined, MAIL] }),
  tool('approved_connected', { approval: true, waits: [APPROVAL, MAIL] }),
  tool('nested', { waits: [{ nested: [APPROVAL, MAIL] }, { nested: [MAIL, DRIVE] }] }),
  tool('direct', { result: { type: 'direct' } }),
  tool('silent', { speech: { during: { prompt: 'Stall.' }, after: false } }),
  tool('end_call', { target: { type: 'builtin', name: 'end_call' } }),
];
const clientTools = [{ name: 'own', parameters: { type: 'object' } }];
/** Too long to stand in the state, so that a value which was never written shows. */
const PADDING = ' '.repeat(200);
const HI = { type: 'message', input: `Hi${PADDING}` } as const;
const fileOf = (id: string) => ({ id, media_type: 'image/png', size: 1, name: PADDING });
const states = [
  { name: 'a', edges: [{ to: 'b' }] },
  { name: 'b', edges: [{ to: 'a' }] },
];
const setupOf = (hasOpening): any => ({
  digest: 'digest',
  agent: {
    name: 'agent',
    states,
    starting_state: 'a',
    max_steps: 4,
    greeting: hasOpening ? 'Hello.' : undefined,
  },
  model: { name: 'main', provider: 'scripted' },
  fallbacks: [{ name: 'spare', provider: 'scripted' }],
  tools,
  states: [],
  on_start: hasOpening ? tools.slice(0, 4) : [],
  handoffs: [],
});

const billing = { subscribers: { 'turn.finished': [newId()], 'workflow_run.finished': [newId()] } };

/** A conversation with the world around it. Between changes it is stored as text, and nothing is cached. */
class World {
  state = blankState(newId(), { tenant_id: newId(), user: USER, limits: {}, billing }, new Date());
  rows = new Map<string, string>();
  history: any[] = [];
  events: any[] = [];
  accepted = new Set<string>();
  finished: any[] = [];
  ordered: string[] = [];
  begun: string[] = [];
  counted: string[] = [];
  sentUpdates: any[] = [];
  withdrawn: any[] = [];
  /** The size of each commit. */
  written: number[] = [];
  /** Called after each change that has committed. */
  watch?: (change: Change) => Promise<void>;

  constructor(readonly setup) {}

  static async open(setup, isCompletion = false, workflow?) {
    const world = new World(setup);
    const turn = { id: newId(), clientTools };
    const history: any[] = [
      { role: 'system', parts: textParts('Be brief.') },
      { role: 'user', parts: textParts('Hi') },
    ];
    await world.change(async (change) => {
      if (workflow)
        openRun(change, { id: turn.id, run: newRun(change.payloads, workflow, { full: {} }) }, {});
      else if (isCompletion) await openCompletion(change, setup, { agent: 'agent', turn, history });
      else await openChat(change, setup, {}, {});
    });
    return world;
  }

  get payloads() {
    const load = async (ref) =>
      'payload' in ref
        ? PAYLOAD_FORMAT.read(this.rows.get(`payload ${ref.payload}`)!).value
        : EVENT_FORMAT.read(this.rows.get(`event ${ref.event}`)!).data;
    return new Payloads(load, this.state.lastPayloadId);
  }

  async change(command: Command) {
    const { payloads } = this;
    const change = new Change(
      { state: STATE_FORMAT.read(STATE_FORMAT.write(this.state), payloads), payloads },
      new Date(),
      async () => [],
    );
    try {
      await advance(change, command);
    } catch (error) {
      if (error instanceof ToolbusError) return;
      throw error;
    }
    this.state = change.state;
    this.written.push(STATE_FORMAT.write(this.state).length + change.bytes);
    if (this.state.turn?.type === 'completion') expect(isTurnWaiting(this.state)).toBe(false);
    for (const { id, text } of payloads.newRows()) this.rows.set(`payload ${id}`, text);
    for (const { id, text } of change.eventRows) this.rows.set(`event ${id}`, text);
    for (const { position, message } of change.messages) this.history[position] = message;
    for (const [id, { accepted }] of change.turns) if (accepted) this.accepted.add(id);
    for (const effect of change.effects) {
      if (effect.type === 'send_call') this.ordered.push(effect.order.id);
      if (effect.type === 'start_generation') this.begun.push(effect.generation.id);
      if (effect.type === 'withdraw_call')
        this.withdrawn.push((await readOrder(this.payloads, effect.call)).order);
      if (effect.type === 'report_finished_turn')
        this.finished.push({ ...change.turns.get(effect.turn.id)!.finished, source: effect.source });
    }
    this.events.push(...change.events);
    this.counted.push(...change.usage.filter(({ notice }) => !notice).map(({ id }) => id));
    const users = [
      ...change.usage.flatMap(({ user, notice }) => (notice ? [user, notice.data.user] : [user])),
      ...ordersOf(change).flatMap(({ context, scope }) => [context.user, scope.system.user]),
      ...change.events.filter(({ name }) => name.startsWith('turn.')).map(({ data }) => data.user),
    ];
    expect(users.filter((user) => user !== USER)).toEqual([]);
    await this.watch?.(change);
    return change;
  }

  async report(id, outcome, lookup?) {
    // A workflow reads no results, so it only waits for them.
    const wasBlocked = (outcome.type === 'workflow' ? hasInterruptedCall : areCallsBlocked)(this.state);
    const turnId = this.state.turn?.id;
    const usage: any = { id, amounts: {} };
    const change = await this.change((each) => applyGenerationReport(each, { id, outcome, usage, lookup }));
    const started = ordersOf(change!).filter((order) => !order.refusal && order.turn_id === turnId);
    if (wasBlocked) expect(started).toEqual([]);
    return change!;
  }

  reply(id, text, names: string[]) {
    const parts = [...textParts(text), ...names.map((name) => ({ type: 'call', name, argumentsText: '{}' }))];
    const { setup } = this;
    return this.report(id, {
      type: 'reply',
      reply: { parts },
      setup,
      model: setup.model,
      handoffTargets: new Map(),
    });
  }

  async announce(open: any, wanted: string, output: unknown = null) {
    const { revision, withdrawn } = open;
    const { order } = await readOrder(this.payloads, open);
    const { waits = [] } = (order.refusal || withdrawn ? {} : order.tool) as any;
    const { nested, ...wait } = waits[revision] ?? {};
    const status = wait.status ?? (revision < waits.length ? 'running' : order.refusal ? 'failed' : wanted);
    const hasEnded = hasCallEnded(status);
    const pending = nested?.map((each, at) => ({ id: derivedId(order.id, revision + at), ...each }));
    const call = {
      ...wait,
      id: order.id,
      status,
      pending_approvals: pending?.filter((each) => !each.connector),
      pending_connections: pending?.filter((each) => each.connector),
    };
    const text = status === 'succeeded' && order.tool?.result ? `Said.${PADDING}` : undefined;
    const model_content = `outcome of ${order.id}${PADDING}`;
    const synthesis = hasEnded
      ? { model_content, history_text: text && `Masked.${PADDING}`, variables: {}, files: [fileOf(order.id)] }
      : undefined;
    const update: any = { revision: revision + 1, call: { ...call, text, output }, synthesis };
    this.sentUpdates.push(update);
    const change = await this.change((each) => applyCallUpdate(each, update));
    const announced = change!.events.filter(({ name }) => name.startsWith('call.awaiting_'));
    const awaited = this.state.deletion ? [] : (pending ?? (wait.status ? [call] : []));
    expect(announced.map(({ name, data }) => [name, data.id, data.connector])).toEqual(
      awaited.map((each) => [`call.${each.status}`, each.id, each.connector]),
    );
  }

  async settle() {
    for (let round = 0; this.state.calls.length + this.state.generations.length > 0; round++) {
      expect(round).toBeLessThan(500);
      const [generation] = this.state.generations;
      if (generation) await this.reply(generation.id, 'Done.', []);
      else await this.announce(this.state.calls[0], 'succeeded');
    }
  }
}

const ordersOf = ({ effects }: Change) =>
  effects.flatMap((effect) => (effect.type === 'send_call' ? [effect.order] : []));

const pick = <T>(items: T[], index: number) => items[index % items.length];
const names = [
  ...tools.map(({ name }) => name),
  'plain',
  'background',
  'transition_to_a',
  'transition_to_b',
  'unknown',
  ...Array(6).fill('own'),
];
const step = fc.record({
  kind: fc.constantFrom(
    ...'turn turn chat reply reply reply update update update repeat fail lose stale cancel stop heard append'.split(
      ' ',
    ),
  ),
  index: fc.nat(20),
  flag: fc.boolean(),
  calls: fc.array(fc.constantFrom(...names), { maxLength: 3 }),
  status: fc.constantFrom('succeeded', 'succeeded', 'failed', 'unknown', 'running', 'cancelled'),
});

async function play(world: World, { kind, index, flag, calls, status }: any, position: number) {
  const { state } = world;
  const generation = pick(state.generations, index);
  const turnId = pick([...world.accepted], index);
  const id = derivedId(state.id, position);
  const failure = { code: 'model_unavailable', message: 'Busy.', retryable: flag, started: true };
  const message = { role: 'system' as const, parts: textParts('Note'), createdAt: '' };

  const input = [...textParts(`Hi ${index}`), { type: 'file' as const, file: fileOf(id) }];
  if (kind === 'turn')
    await world.change((change) => acceptTurn(change, { id, ...HI, input, interrupt: flag }));
  if (kind === 'chat')
    await world.change((change) =>
      acceptTurn(change, {
        id,
        type: 'completion',
        clientTools,
        clientMessages: [{ role: 'user', parts: textParts(HI.input) }],
      }),
    );
  if (kind === 'append') await world.change((change) => acceptMessage(change, message, { id }));
  if (kind === 'stop') await world.change((change) => interruptTurn(change, undefined));
  if (kind === 'cancel' && turnId) await world.change((change) => cancelTurn(change, turnId));
  if (kind === 'heard' && turnId)
    await world.change((change) =>
      keepOnlyHeard(
        change,
        turnId,
        index,
        world.history.map((message, position) => ({ message, position })),
      ),
    );
  if (kind === 'reply' && generation)
    await world.reply(generation.id, flag ? `Some words.${PADDING}` : '', calls);
  if (kind === 'fail' && generation) {
    const asked = { setup: world.setup, model: generation.retry?.models[0] ?? 'main' };
    await world.report(generation.id, { type: 'failure', failure, partialText: 'So', asked });
  }
  if (kind === 'lose' && generation) await world.report(generation.id, { type: 'lost' });
  if (kind === 'update' && state.calls.length > 0) await world.announce(pick(state.calls, index), status);

  const before = stringifyJson(world.state);
  if (kind === 'stale' && world.counted.length > 0)
    await world.reply(pick(world.counted, index), 'Zombie', calls);
  if (kind === 'repeat' && world.sentUpdates.length > 0) {
    await world.change((change) => applyCallUpdate(change, pick(world.sentUpdates, index)));
  }
  expect(stringifyJson(world.state)).toBe(before);
}

function expectCallsPaired(history: any[]) {
  const unanswered: string[] = [];
  for (const message of history) {
    expect(message.role === 'tool' ? message.parts[0].callId : undefined).toBe(unanswered.shift());
    unanswered.push(...callsIn(message.parts).map(({ id }: any) => id));
  }
  expect(unanswered).toEqual([]);
}

/** Nothing hidden goes out, and the client's results complete the turn's messages. */
function expectChatContinuable(turn: any, history: any[]) {
  expect(turn.output).not.toContain('Said.');
  if (turn.stop_reason === 'tool_calls') expect(turn.tool_calls.length).toBeGreaterThan(0);
  if (!turn.tool_calls) return;
  expect(['tool_calls', 'end_call']).toContain(turn.stop_reason);
  const stored = history.filter(({ turnId }) => turnId === turn.id);
  const calls = turn.tool_calls.map((call) => ({ ...call, result: `result of ${call.id}.` }));
  const next = clientHistory(
    newId(),
    [{ role: 'assistant', content: '', calls }],
    new Map([[turn.id, stored]]),
    { read: String },
  );
  expectCallsPaired(next);
  expect(next).toHaveLength(stored.length);
  for (const { result } of calls)
    expect(next.filter(({ parts }) => textOfParts(parts) === result)).toHaveLength(1);
}

function expectAllEndedOnce({ state, events, finished, accepted, counted, begun, ordered }: World) {
  expect([state.turn, state.followUp, state.queue, state.inbox]).toEqual([undefined, undefined, [], []]);
  expect(finished.map(({ turn }) => turn.id).sort()).toEqual([...accepted].sort());
  expect([...counted].sort()).toEqual([...begun].sort());

  const stored = events.filter((event) => 'id' in event);
  expect(stored.map(({ id }) => id)).toEqual(stored.map((_, at) => at + 1));
  const finishedCalls = stored.filter(({ name }) => name === 'call.finished').map(({ data }) => data.id);
  expect(finishedCalls.sort()).toEqual([...ordered].sort());
  expect(new Set(ordered).size).toBe(ordered.length);
}

test('whatever happens in whatever order, all that was accepted ends, exactly once', async () => {
  let handedBack = 0;
  let toldToConnect = 0;
  const property = fc.asyncProperty(
    fc.boolean(),
    fc.boolean(),
    fc.array(step, { minLength: 10, maxLength: 60 }),
    async (hasOpening, isChat, steps) => {
      const world = await World.open(setupOf(hasOpening), isChat);
      for (const [position, each] of steps.entries()) await play(world, each, position);
      await world.settle();

      expectAllEndedOnce(world);
      const { history } = world;
      for (const id of world.ordered) {
        const results = history.filter(({ parts }) => textOfParts(parts).includes(`outcome of ${id}`));
        expect(results.map(({ parts }) => filesOfParts(parts))).toEqual([[fileOf(id)]]);
      }
      for (const { role, turnId, parts } of history)
        if (role === 'user' && parts.length > 1) expect(filesOfParts(parts)).toEqual([fileOf(turnId)]);

      expectCallsPaired(history);
      expect(stringifyJson(history)).not.toContain(MAIL.connect_url);
      if (stringifyJson(history).includes('must connect')) toldToConnect++;
      for (const { source, turn } of world.finished) {
        if (source.type === 'completion') expectChatContinuable(turn, history);
        else expect(turn.tool_calls).toBeUndefined();
        if (turn.tool_calls) handedBack++;
      }
      for (const { checkpoint } of world.finished)
        expectCallsPaired(history.slice(0, checkpoint.messageCount));
    },
  );
  await fc.assert(property, { seed: 20_261, numRuns: 300 });
  expect(Math.min(handedBack, toldToConnect)).toBeGreaterThan(10);
});

test('whenever it is erased, its generations are counted for its user, whom it then forgets', async () => {
  let countedLate = 0;
  const property = fc.asyncProperty(
    fc.boolean(),
    fc.array(step, { maxLength: 30 }),
    async (isChat, steps) => {
      const world = await World.open(setupOf(false), isChat);
      for (const [position, each] of steps.entries()) await play(world, each, position);
      for (const command of [deleteConversation, forgetCalls, completeErasure, deleteConversation])
        await world.change(command);
      const written = [world.rows.size, world.history.length];
      countedLate += world.state.generations.length;
      for (const update of world.sentUpdates) await world.change((change) => applyCallUpdate(change, update));
      await world.settle();

      expect([...world.counted].sort()).toEqual([...world.begun].sort());
      expect([world.state.deletion, world.rows.size, world.history.length]).toEqual(['erased', ...written]);
      expect(STATE_FORMAT.write(world.state)).not.toContain(USER);
    },
  );
  await fc.assert(property, { seed: 20_263, numRuns: 100 });
  expect(countedLate).toBeGreaterThan(10);
});

/** Its agent searches. Each answer of its registry is a newer version, and the state "b" reaches only the even tools. */
class SearchingWorld extends World {
  static readonly TOOLS = 40;
  version = 0;
  /** What each generation that was answered has offered of the found tools. */
  offered: { turnId: string; state: string | null; found: any[] }[] = [];
  private readonly finder = new ToolFinder(
    { request: async (_, request) => this.find(request) } as any,
    { recent: async () => this.history.map((message) => ({ message })) } as any,
    {} as any,
  );

  /** Beside its own tools, a step has room for this many. */
  constructor(room: number) {
    const setup = setupOf(false);
    const fillers = Array.from({ length: 126 - tools.length - room }, (_, at) => tool(`filler_${at}`));
    const agent = {
      ...setup.agent,
      max_steps: 8,
      states: [states[0], { ...states[1], tools: [{ match: '*' }] }],
    };
    super({ ...setup, agent, tools: [...tools, ...fillers], searches: true });
  }

  private find({ state, names, search }) {
    const version = ++this.version;
    const reached = (wanted: string[]) =>
      wanted
        .filter((name) => (state === 'b' ? /^found_\d*[02468]$/ : /^found_/).test(name))
        .map((name) => tool(name, { version, description: state + PADDING }));
    const first = 2 * parseInt(search?.query.replace('Hi', '') || '0');
    const best = Array.from(
      { length: search?.limit ?? 0 },
      (_, at) => `found_${(first + at) % SearchingWorld.TOOLS}`,
    );
    return { named: reached(names), ranked: reached(best).map((each) => ({ tool: each, score: 1 })) };
  }

  /** Each "own" becomes a search, and each "plain" a call of a tool that may have been found. */
  override async reply(id, text, names: string[]) {
    const { state, payloads, setup } = this;
    const generation = state.generations.find((each) => each.id === id);
    if (!generation || generation.speech) return super.reply(id, text, names);
    const job = jobOf({ state, payloads }, generation);
    const lookup = await this.finder.lookUp(job, setup);
    const found = lookup.found.filter(({ definition }) => definition);
    this.offered.push({ turnId: generation.turnId, state: state.state, found });
    expect(offersOf(setup, state.state, [], lookup.found).size).toBeLessThanOrEqual(128);
    expect(found.filter(({ isRequested }) => !isRequested).length).toBeLessThanOrEqual(10);

    const calls = names.map((name, at) => {
      const number = (7 * this.version + 11 * at) % SearchingWorld.TOOLS;
      if (name === 'own') return { name: 'search_tools', argumentsText: `{"query": "${number}"}` };
      const wanted = found[number]?.name ?? `found_${number}`;
      return { name: name === 'plain' ? wanted : name, argumentsText: '{}' };
    });
    const reply: any = { parts: [...textParts(text), ...calls.map((call) => ({ type: 'call', ...call }))] };
    const asked = { setup, model: setup.model };
    const searchResults = await this.finder.search(job, asked, reply, new AbortController().signal);
    const outcome = { type: 'reply', reply, ...asked, handoffTargets: new Map(), searchResults };
    const change = await this.report(id, outcome, lookup);
    for (const order of ordersOf(change).filter(({ tool_name }) => tool_name.startsWith('found_')))
      expect(order.tool).toEqual(found.find(({ name }) => name === order.tool_name)?.definition);
    return change;
  }
}

test('whatever happens, found tools keep their order and definitions, and only offered ones are called', async () => {
  const seen = { kept: 0, evicted: 0, forked: 0 };
  const namesOf = ({ found }) => found.map(({ name }) => name);
  const property = fc.asyncProperty(
    fc.constantFrom(0, 3, 12, 100),
    fc.array(step, { minLength: 30, maxLength: 80 }),
    async (room, steps) => {
      const world = new SearchingWorld(room);
      await world.change((change) => openChat(change, world.setup, {}, {}));
      for (const [position, each] of steps.entries())
        if (each.kind !== 'chat') await play(world, each, position);
      await world.settle();
      expectAllEndedOnce(world);
      expectCallsPaired(world.history);

      for (const [at, now] of world.offered.entries()) {
        for (const { definition } of now.found) expect(definition.description.trim()).toBe(now.state);
        const before = world.offered[at - 1];
        if (before?.state !== now.state) continue;
        // With room for all, none that was asked for gives way.
        const lasting = before.found.filter(({ isRequested }) => isRequested && room === 100);
        expect(namesOf(now).filter((name) => namesOf({ found: lasting }).includes(name))).toEqual(
          namesOf({ found: lasting }),
        );
        for (const { name, definition } of lasting) {
          const { version } = now.found.find((each) => each.name === name).definition;
          expect(version === definition.version).toBe(before.turnId === now.turnId);
          seen.kept++;
        }
        if (namesOf(before).some((name) => !namesOf(now).includes(name))) seen.evicted++;
      }

      const fork = new SearchingWorld(room);
      await fork.change((change) => forkConversation(change, world, 0));
      if (world.state.ended) return;
      fork.history = [...world.history];
      for (const each of [world, fork]) {
        await each.change((change) => acceptTurn(change, { id: newId(), type: 'message', input: 'Hi 3' }));
        await each.settle();
      }
      expect(namesOf(fork.offered.at(-1)!)).toEqual(namesOf(world.offered.at(-1)!));
      if (fork.offered.at(-1)!.found.length > 5) seen.forked++;
    },
  );
  await fc.assert(property, { seed: 20_264, numRuns: 150 });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(10);
});

describe('a call that awaits a connection', () => {
  async function waitingFor(name: string) {
    const world = await World.open(setupOf(false));
    await world.change((change) => acceptTurn(change, { id: newId(), ...HI }));
    await world.reply(world.state.turn!.generationId, '', [name]);
    await world.announce(world.state.calls[0], 'running');
    return world;
  }

  test.each([
    ['connected', 'This call awaits a connection: the user must connect their "mail" account.'],
    ['nested', 'This call awaits approval and a connection: the user must connect their "mail" account.'],
  ])('is explained to the model of a fork and of the next turn: %s', async (name, note) => {
    const world = await waitingFor(name);
    const fork = new World(world.setup);
    fork.state.context.user = undefined;
    await fork.change((change) => forkConversation(change, world, 0));
    await world.change((change) => acceptTurn(change, { id: newId(), ...HI }));
    await world.reply(world.state.turn!.generationId, '', [name]);

    const results = [...fork.history, ...world.history].filter((message) => message?.role === 'tool');
    expect(results.map(({ parts }) => textOfParts(parts))).toEqual(
      Array(3).fill(expect.stringContaining(note)),
    );
    expect([fork.state.context.user, world.ordered.length]).toEqual([USER, 1]);
  });

  test('is announced once for each wait, also where the update between two waits is missed', async () => {
    const world = await waitingFor('connected');
    const { call } = world.sentUpdates[0];
    const again = { ...call, connection_expires_at: 'later' };
    for (const [at, each] of [call, again, again].entries())
      await world.change((change) => applyCallUpdate(change, { revision: 2 + at, call: each } as any));
    const announced = world.events.filter(({ name }) => name === 'call.awaiting_connection');
    expect(announced.map(({ data }) => data)).toEqual([call, again]);
  });
});

const anyNode = fc.record({
  tool: fc.constantFrom(...tools.map(({ name }) => name), 'plain', 'plain', undefined),
  needs: fc.array(fc.nat(6), { maxLength: 2 }),
  matches: fc.constantFrom(undefined, undefined, undefined, {}, { const: 'never' }),
  on_error: fc.constantFrom('fail', 'continue'),
});
/** Each node needs only later ones, so there is no cycle, and the written order is not the order of running. */
const anyWorkflow = fc.array(anyNode, { minLength: 1, maxLength: 7 }).map((drawn): any => {
  const nodes = drawn.map(({ tool, needs, matches, on_error }, at) => ({
    id: `n${at}`,
    ...(tool ? { tool } : { model: 'main', prompt: 'Hi' }),
    needs: needs.filter((other) => other > at && other < drawn.length).map((other) => `n${other}`),
    when: matches && { value: true, matches },
    on_error,
  }));
  return { definition: { name: 'flow', version: 1, nodes, output: 'Ran.' }, tools };
});

/** No node starts before its needs have ended, or once its run is stopping. */
function watchNodes(world: World) {
  const stopping = new Set<string>();
  world.watch = async (change) => {
    const { turn, calls } = change.state;
    for (const order of ordersOf(change)) {
      expect(stopping).not.toContain(order.turn_id);
      const planned = turn?.run ? (await world.payloads.read(turn.run.plan)).nodes : [];
      const nodes = planned.map((node, position) => ({ ...node, ...turn!.run!.nodes[position] }));
      const needs = nodes[calls.find(({ id }) => id === order.id)?.node?.position ?? -1]?.needs ?? [];
      for (const { status } of nodes.filter(({ definition }) => needs.includes(definition.id)))
        expect(['pending', 'queued', 'running', 'awaiting_approval', 'awaiting_connection']).not.toContain(
          status,
        );
    }
    if (turn?.run && (turn.stopping || turn.run.failure)) stopping.add(turn.id);
  };
}

function expectRunAccountedFor(turn: any, definitions: any[], world: World) {
  const { nodes, output } = turn.workflow;
  expect(turn.stop_reason).not.toBe('interrupted');
  for (const { id, needs, when, on_error } of definitions) {
    const { status, call_id } = nodes[id];
    const update = world.sentUpdates.find(({ call, synthesis }) => synthesis && call.id === call_id);
    expect(call_id ? [update.call.status] : ['skipped', 'cancelled']).toContain(status);
    if (status === 'succeeded' && turn.status !== 'completed')
      expect(turn.error.message).toMatch(new RegExp(`repeats them: .*${id}`));
    if (turn.status !== 'completed') continue;
    const isSkipped = when ? 'const' in when.matches : needs.some((need) => nodes[need].status === 'skipped');
    expect([status === 'skipped', !call_id]).toEqual([isSkipped, isSkipped]);
    if (on_error === 'fail' && !isSkipped) expect(status).toBe('succeeded');
  }
  expect(output).toBe(turn.status === 'completed' ? 'Ran.' : null);
  if (turn.status !== 'failed') return;
  const callIds = definitions.map(({ id }) => nodes[id].call_id);
  for (const { id, turn_id } of world.withdrawn) if (turn_id === turn.id) expect(callIds).toContain(id);
}

test('whatever happens to a run, alone or as a turn, each node runs at most once, in order, and is reported', async () => {
  const ends = new Set<string>();
  const property = fc.asyncProperty(
    anyWorkflow,
    fc.boolean(),
    fc.array(step, { minLength: 10, maxLength: 50 }),
    async (workflow, isAlone, steps) => {
      const world = await World.open(setupOf(false), false, isAlone ? workflow : undefined);
      watchNodes(world);
      for (const [position, each] of steps.entries()) {
        const { turn } = world.state;
        // The agent may turn out to be a workflow at any step, as after a hand-off.
        if (each.kind === 'reply' && each.flag && turn?.generationId)
          await world.report(turn.generationId, {
            type: 'workflow',
            setup: world.setup,
            workflow,
            message: textParts('Hi'),
          });
        else if (each.kind !== 'chat') await play(world, each, position);
      }
      await world.settle();

      expectAllEndedOnce(world);
      expectCallsPaired(world.history);
      for (const { turn } of world.finished.filter((each) => each.turn.workflow)) {
        expectRunAccountedFor(turn, workflow.definition.nodes, world);
        ends.add(`${isAlone} ${turn.status}`);
      }
    },
  );
  await fc.assert(property, { seed: 20_262, numRuns: 300 });
  expect(ends.size).toBe(6);
});

test('a run that fails leaves the background calls of the agent before it alone', async () => {
  const world = await World.open(setupOf(false));
  const workflow = { definition: { name: 'flow', nodes: [{ id: 'a', tool: 'plain' }] }, tools };
  await world.change((change) => acceptTurn(change, { id: newId(), ...HI }));
  await world.reply(world.state.turn!.generationId, '', ['background']);
  await world.report(world.state.turn!.generationId, {
    type: 'workflow',
    setup: world.setup,
    workflow,
    message: [],
  });
  await world.announce(world.state.calls[1], 'failed');
  expect([world.finished[0].turn.status, world.state.calls.length, world.withdrawn]).toEqual([
    'failed',
    1,
    [],
  ]);
});

test('a model that answers every result with another background call is stopped', async () => {
  const world = await World.open(setupOf(false));
  await world.change((change) => acceptTurn(change, { id: newId(), ...HI }));
  for (let round = 0; round < 50 && world.state.turn; round++) {
    await world.reply(world.state.turn.generationId, '', ['background']);
    await world.reply(world.state.turn.generationId, 'Started.', []);
    await world.announce(world.state.calls[0], 'succeeded');
  }
  expect(world.finished).toHaveLength(11);
});

test('a background result does not end the turn behind a node while that awaits approval', async () => {
  const world = await World.open(setupOf(false));
  world.state.parent = { callId: newId() };
  await world.change((change) => acceptTurn(change, { id: newId(), ...HI }));
  await world.reply(world.state.turn!.generationId, '', ['background', 'approved']);
  for (const call of world.state.calls.toReversed()) await world.announce(call, 'succeeded');
  expect([isTurnWaiting(world.state), world.finished]).toEqual([true, []]);
});

test('a turn lists calls without their outputs once it has no room for them', async () => {
  const world = await World.open(setupOf(false));
  await world.change((change) => acceptTurn(change, { id: newId(), ...HI }));
  await world.reply(world.state.turn!.generationId, '', ['plain', 'plain']);
  for (const { id } of world.state.calls) {
    const call: any = { id, status: 'succeeded', output: 'x'.repeat(9_000_000) };
    await world.change((change) =>
      applyCallUpdate(change, { revision: 1, call, synthesis: { model_content: '', variables: {} } } as any),
    );
  }
  expect((await world.payloads.readAll(world.state.turn!.calls)).map((call) => call.output_omitted)).toEqual([
    undefined,
    true,
  ]);
});

describe('what is written for each call', () => {
  const output = 'x'.repeat(50_000);
  const perCall = (world: World) => world.written.reduce((sum, bytes) => sum + bytes) / world.ordered.length;

  async function inParallel(count: number) {
    const world = await World.open(setupOf(false));
    await world.change((change) => acceptTurn(change, { id: newId(), ...HI }));
    await world.reply(world.state.turn!.generationId, '', Array(count).fill('plain'));
    for (const call of world.state.calls) await world.announce(call, 'succeeded', output);
    await world.settle();
    return perCall(world);
  }

  async function inChain(count: number) {
    const nodes = Array.from({ length: count }, (_, at) => ({
      id: `n${at}`,
      tool: 'plain',
      needs: at ? [`n${at - 1}`] : [],
    }));
    const world = await World.open(setupOf(false), false, { definition: { name: 'flow', nodes }, tools });
    while (world.state.turn) await world.announce(world.state.calls[0], 'succeeded', output);
    return perCall(world);
  }

  test('does not grow with the calls beside it', async () => {
    expect((await inParallel(128)) / (await inParallel(16))).toBeLessThan(1.25);
  });

  test('has no copy of the variables where nodes start together', async () => {
    const nodes = Array.from({ length: 100 }, (_, at) => ({ id: `n${at}`, tool: 'plain' }));
    const workflow: any = { definition: { name: 'flow', nodes }, tools };
    const world = new World(setupOf(false));
    await world.change((change) => {
      const run = newRun(change.payloads, workflow, { full: {} });
      openRun(change, { id: newId(), run }, { variables: { output } });
    });
    expect([world.ordered.length, perCall(world) < output.length / 10]).toEqual([100, true]);
  });

  test('does not grow with the nodes before it', async () => {
    expect((await inChain(100)) / (await inChain(10))).toBeLessThan(1.25);
  });
});

test('after a command that cannot be applied, every call has a result and the conversation goes on', async () => {
  const world = await World.open(setupOf(false));
  await world.change((change) => acceptTurn(change, { id: newId(), ...HI }));
  await world.reply(world.state.turn!.generationId, '', ['plain', 'plain']);
  await world.change((change) => acceptTurn(change, { id: newId(), ...HI }));
  const [faulty, other] = world.state.calls;
  await world.change((change) => {
    discardCallUpdate(change, { revision: 1, call: { id: faulty.id }, synthesis: {} } as any);
    return failOpenTurns(change, { code: 'internal', message: 'It broke.' });
  });
  expect(world.withdrawn.map(({ id }) => id)).toEqual([other.id]);
  await world.settle();
  await world.change((change) => acceptTurn(change, { id: newId(), ...HI }));
  await world.settle();

  expect(world.finished.map(({ turn }) => turn.status)).toEqual(['failed', 'cancelled', 'completed']);
  expectCallsPaired(world.history);
  expect(messageView(world.history.at(-3)).content).toContain(`outcome of ${other.id}`);
});

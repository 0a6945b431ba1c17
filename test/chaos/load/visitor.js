const { hasCallEnded, hasTurnEnded, pendingConnectionsOf } = require('#contracts');
const { Refusal } = require('./api');

const WAITING_TOOLS = ['pay', 'read_mail', 'send_mail', 'send_offer', 'run_reply'];
const STYLES = { blocking: 4, streamed: 4, asynchronous: 2 };

/** One client with one conversation. It sees each of its turns and calls through, and writes down what it is told. */
class Visitor {
  conversationId;
  asked = 0;
  decisions = new Map();

  constructor({ name, tenant, user, api, random, journal }) {
    Object.assign(this, { name, tenant, user, api, random, journal });
  }

  /**
   * `steps` lists the tools of each step. `meanwhile` runs once the turn is accepted. With an `intent`, every call
   * has that business key in place of one of its own.
   */
  turn(steps, { interrupt, meanwhile, intent, ...expected } = {}) {
    const ref = this.nextRef();
    const plan = steps.map((tools, step) =>
      tools.map((tool, place) => ({ tool, ref: intent ?? `${ref}.${step}.${place}` })),
    );
    const style = meanwhile ? 'asynchronous' : this.random.weighted(STYLES);
    const where = this.conversationId
      ? { conversation_id: this.conversationId }
      : { agent: 'desk', user: this.user?.id };
    const body = { ...where, input: JSON.stringify({ ref, steps: plan }), interrupt };
    return this.runToEnd({ kind: 'turn', ref, style, planned: plan.flat(), ...expected }, async (ask) => {
      const turn = await (style === 'streamed'
        ? this.streamTurn(ask, body)
        : this.awaitTurn(ask, body, meanwhile));
      this.conversationId = turn.conversation_id;
      // A turn that gave way to another leaves its call waiting for a person.
      for (const call of turn.calls) if (WAITING_TOOLS.includes(call.tool)) await this.awaitCall(call);
      return turn;
    });
  }

  call(tool, { cancelled = false, intent } = {}) {
    const ref = this.nextRef();
    const args = { ref: intent ?? ref };
    const wait = !cancelled && this.random.chance(0.6);
    const style = wait ? 'blocking' : 'asynchronous';
    return this.runToEnd(
      { kind: 'call', ref, style, cancelled, planned: [{ tool, ...args }] },
      async (ask) => {
        const call = await this.start(ask, '/v1/calls', { tool, arguments: args, wait, user: this.user?.id });
        return this.awaitCall(cancelled ? await this.api.post(`/v1/calls/${call.id}/cancel`, {}) : call);
      },
    );
  }

  run(workflow, input = {}) {
    return this.awaitRun((ask, wait) =>
      this.start(ask, '/v1/workflow-runs', {
        workflow,
        input: { ref: ask.ref, ...input },
        wait,
        user: this.user?.id,
      }),
    );
  }

  /** Asks twice at once, under two keys. It cannot check an unknown call, and so takes that to have succeeded. */
  async resume({ id, calls }) {
    for (const call of calls.filter(({ status }) => status === 'unknown'))
      await this.api.post(`/v1/calls/${call.id}/resolve`, { outcome: 'succeeded' }, `resolve ${call.id}`);
    const path = `/v1/workflow-runs/${id}/resume`;
    return this.awaitRun(async (ask, wait) => {
      const again = this.api.post(path, { wait: false }, `${ask.ref} again`);
      const [run, same] = await Promise.all([this.start(ask, path, { wait }), again]);
      this.journal.accept(ask, same);
      return run;
    });
  }

  awaitRun(start) {
    const ref = this.nextRef();
    const wait = this.random.chance(0.6);
    return this.runToEnd(
      { kind: 'run', ref, style: wait ? 'blocking' : 'asynchronous', planned: [] },
      async (ask) => {
        const { id } = await start(ask, wait);
        return this.api.poll(async () => {
          const run = await this.api.get(`/v1/workflow-runs/${id}`);
          for (const call of run.calls) await this.connectFor(call);
          return run.finished_at && run;
        });
      },
    );
  }

  /** Follows the conversation from its first event to the one that `isLast` accepts. */
  async follow(isLast) {
    const following = { conversationId: this.conversationId, events: [], whole: false };
    this.journal.followings.push(following);
    await this.api.stream(
      () => eventsAfter(following.conversationId, following.events.at(-1)?.id ?? 0),
      (event) => following.events.push(event) && isLast(event),
    );
    following.whole = true;
  }

  nextRef() {
    return `${this.name}.${this.asked++}`;
  }

  async runToEnd(fields, work) {
    const ask = this.journal.ask({ ...fields, tenant: this.tenant.name });
    try {
      this.journal.end(ask, { told: await work(ask) });
      return ask.told;
    } catch (error) {
      if (error instanceof Refusal)
        this.journal.end(ask, { refusal: { status: error.status, message: error.message } });
      throw error;
    }
  }

  /** Now and then a client sends the same request twice at once. */
  async start(ask, path, body) {
    const copies = Array.from({ length: this.random.chance(0.05) ? 2 : 1 }, async () => {
      const accepted = await this.api.post(path, body, ask.ref);
      this.journal.accept(ask, accepted);
      return accepted;
    });
    return (await Promise.all(copies))[0];
  }

  async awaitTurn(ask, body, meanwhile) {
    let turn = await this.start(ask, '/v1/turns', { ...body, wait: ask.style === 'blocking' });
    this.conversationId = turn.conversation_id;
    await meanwhile?.(turn);
    const { id } = turn;
    return this.api.poll(async () => {
      const seen = turn ?? (await this.api.get(`/v1/turns/${id}`));
      turn = undefined;
      for (const call of seen.calls) await this.attendTo(call);
      return hasTurnEnded(seen.status) && seen;
    });
  }

  async streamTurn(ask, body) {
    const events = (ask.events = []);
    const start = { method: 'POST', path: '/v1/turns', body: { ...body, stream: true }, key: ask.ref };
    await this.api.stream(
      () => (events.length > 0 ? eventsAfter(ask.conversationId, events.at(-1).id) : start),
      (event) => {
        if (events.push(event) === 1) this.journal.accept(ask, event.data);
        // `awaitCall` meets any failure of it again.
        if (event.name === 'call.awaiting_approval') this.decide(event.data).catch(() => undefined);
        if (event.name === 'call.awaiting_connection') this.connectFor(event.data).catch(() => undefined);
        return event.name === 'turn.finished' && event.data.id === ask.ids[0];
      },
    );
    return events.at(-1).data;
  }

  async awaitCall(call) {
    await this.decisions.get(call.id);
    if (hasCallEnded(call.status)) return call;
    return this.api.poll(async () => {
      const seen = await this.api.get(`/v1/calls/${call.id}`).catch((error) => {
        // A turn lists a call before the executor has it.
        if (error.status !== 404 || call.status !== 'queued' || !call.turn_id) throw error;
        return call;
      });
      await this.attendTo(seen);
      return hasCallEnded(seen.status) && seen;
    });
  }

  async attendTo(call) {
    if (call.status === 'awaiting_approval') await this.decide(call);
    await this.connectFor(call);
  }

  /** Sends the user to the link of each call that awaits their connection, until that call goes on. */
  async connectFor(call) {
    for (const { id } of pendingConnectionsOf(call)) {
      const noteRequest = () =>
        this.journal.consentRequests.push({ callId: id, account: this.user.account, at: Date.now() });
      noteRequest();
      await this.api.poll(async () => {
        const { status, connect_url: link } = await this.api.get(`/v1/calls/${id}`);
        if (status !== 'awaiting_connection') return true;
        noteRequest();
        await this.user.connect(this.api, link);
        return false;
      });
    }
  }

  decide({ id }) {
    if (!this.decisions.has(id)) {
      const verdict = this.random.chance(0.75) ? 'approve' : 'reject';
      this.journal.decisions.push({ callId: id, verdict, at: Date.now() });
      this.decisions.set(id, this.api.post(`/v1/calls/${id}/${verdict}`, {}, `decide ${id}`));
    }
    return this.decisions.get(id);
  }
}

function eventsAfter(conversationId, lastEventId) {
  return { method: 'GET', path: `/v1/conversations/${conversationId}/events`, lastEventId };
}

module.exports = { Visitor };

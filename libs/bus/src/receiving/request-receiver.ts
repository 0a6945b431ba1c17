import type { Msg, Subscription } from 'nats';
import { ToolbusError } from '#contracts';
import { ByteBudget } from '../messages/byte-budget';
import { depthOf, withRequestDepth } from '../messages/request-depth';
import { encodeBody } from '../messages/payload';
import { headerOf, isLarge, type NatsMessage, type ReceivedMessage } from '../messages/nats-message';
import type { RequestOutcome, ErrorReply } from '../messages/batch';
import { errorMessage } from '../errors';
import { Heartbeat, replicaSubject } from '../replicas/heartbeat';
import type { Handlers } from './handlers';
import { logFields, type Receiver, type ReceiverContext } from './receiver';

/** Below the sender's time limit, so that it learns the reason and the handler does not run for nobody. */
const MAX_WAIT_MS = 8000;

/** Answers a service's requests. A sender that has had no heartbeat yet reaches it through a queue group. */
export class RequestReceiver implements Receiver {
  private readonly subscriptions: Subscription[];
  private readonly heartbeat: Heartbeat;
  private readonly running = new Set<Promise<void>>();
  private readonly budgetsByDepth: ByteBudget[] = [];

  constructor(
    private readonly context: ReceiverContext,
    private readonly handlers: Handlers,
  ) {
    const { connection, service } = context;
    this.heartbeat = new Heartbeat(connection, service);
    this.subscriptions = handlers.subjectsOf('request').flatMap((subject) => {
      const receive = ({ data, headers, reply }: Msg): void =>
        this.receive({ subject, data, headers, reply });
      return [
        connection.subscribe(subject, receive, service),
        connection.subscribe(replicaSubject(subject, this.heartbeat.replica), receive),
      ];
    });
    this.heartbeat.announce('serving');
  }

  async drain(): Promise<void> {
    this.heartbeat.announce('draining');
    await this.context.connection.drain(this.subscriptions);
    await Promise.all(this.running);
    this.heartbeat.stop();
  }

  private receive(request: ReceivedMessage): void {
    const work: Promise<void> = this.answer(request).then(() => void this.running.delete(work));
    this.running.add(work);
  }

  private async answer(request: ReceivedMessage): Promise<void> {
    const { connection, bodies, log } = this.context;
    try {
      const reply = await this.replyTo(request);
      if (request.reply) connection.send(request.reply, reply);
    } catch (error) {
      log.warn({ ...logFields(request), reason: errorMessage(error) }, 'Could not send a reply');
    }
    bodies.discard(request);
  }

  private async replyTo(request: ReceivedMessage): Promise<NatsMessage> {
    const { bodies } = this.context;
    try {
      return await bodies.pack(encodeBody((await this.admit(request)) ?? {}), {});
    } catch (error) {
      const failure = this.errorReplyFor(error, request);
      return bodies.pack(encodeBody(failure), { error: failure.code });
    }
  }

  private admit(request: ReceivedMessage): Promise<unknown> {
    const depth = depthOf(request);
    const handle = (): Promise<unknown> =>
      this.handlers.isBatched(request.subject) ? this.outcomesOf(request) : this.handlers.run(request);
    if (!isLarge(request)) return withRequestDepth(depth, handle);
    const budget = (this.budgetsByDepth[depth] ??= new ByteBudget(MAX_WAIT_MS));
    return budget.run(request, headerOf(request, 'tenant'), () => withRequestDepth(depth + 1, handle));
  }

  private outcomesOf(batch: ReceivedMessage): Promise<RequestOutcome[]> {
    return this.handlers.runBatch<RequestOutcome>(batch, (result, traceparent) =>
      result.then(
        (reply) => ({ reply: reply ?? {} }),
        (error: unknown) => ({ refusal: this.errorReplyFor(error, batch, traceparent) }),
      ),
    );
  }

  private errorReplyFor(error: unknown, request: ReceivedMessage, traceparent?: string): ErrorReply {
    if (error instanceof ToolbusError)
      return { code: error.code, message: error.message, extras: error.extras };
    const { log, service } = this.context;
    log.error({ ...logFields(request, traceparent), err: error }, 'A request handler failed');
    return {
      code: 'internal',
      message: `The ${service} service failed unexpectedly. Its log has the cause.`,
      extras: {},
    };
  }
}

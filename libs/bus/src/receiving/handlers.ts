import type { MessageHandler } from '@nestjs/microservices';
import { SpanKind } from '@opentelemetry/api';
import { isObservable, lastValueFrom } from 'rxjs';
import { type HandledDefinition, INTERNAL_PREFIX, messagesOwnedBy, type ServiceName } from '#contracts';
import { isJsonObject } from '#json';
import { withSchemaBudgetOf } from '#schema';
import type { Tracing } from '#telemetry';
import type { BodyStore } from '../messages/body-store';
import { checkedPayload, tenantOf } from '../messages/payload';
import { headerOf, type ReceivedMessage } from '../messages/nats-message';
import { Batch } from '../messages/batch';

interface Route {
  definition: HandledDefinition;
  handler: MessageHandler;
}

/** The handler of each message that a service owns. */
export class Handlers {
  private readonly routes: Map<string, Route>;

  constructor(
    private readonly service: ServiceName,
    registered: Map<string, MessageHandler>,
    private readonly bodies: BodyStore,
    private readonly tracing: Tracing,
  ) {
    this.routes = routesOf(service, registered);
  }

  subjectsOf(kind: HandledDefinition['kind']): string[] {
    return [...this.routes]
      .filter(([, { definition }]) => definition.kind === kind)
      .map(([subject]) => subject);
  }

  isBatched(subject: string): boolean {
    const definition = this.routes.get(subject)?.definition;
    return definition?.kind === 'request' && definition.batched === true;
  }

  async run(message: ReceivedMessage): Promise<unknown> {
    const route = this.routeOf(message);
    return this.traced(route, headerOf(message, 'traceparent'), async () =>
      this.invoke(route, await this.bodies.read(message)),
    );
  }

  /** Starts the handler for each item of a batch. */
  async runBatch<T>(
    message: ReceivedMessage,
    settle: (result: Promise<unknown>, traceparent?: string) => Promise<T>,
  ): Promise<T[]> {
    const route = this.routeOf(message);
    const batch = checkedPayload(await this.bodies.read(message), Batch) as Batch;
    return Promise.all(
      batch.map(({ traceparent, payload }) =>
        settle(
          this.traced(route, traceparent, () => this.invoke(route, payload)),
          traceparent,
        ),
      ),
    );
  }

  private routeOf({ subject }: ReceivedMessage): Route {
    const route = this.routes.get(subject);
    // Not an invalid message: during an upgrade, a newer replica may know it.
    if (!route) throw new Error(`There is no handler for ${subject}.`);
    return route;
  }

  /** Does the work in a span if the message belongs to a trace. */
  private traced(route: Route, parent: string | undefined, work: () => Promise<unknown>): Promise<unknown> {
    if (!parent) return work();
    const { kind, subject } = route.definition;
    const name = subject.slice(`${INTERNAL_PREFIX}.${kind}.${this.service}.`.length);
    const attributes = { 'messaging.system': 'nats', 'messaging.destination.name': subject };
    const options = { kind: kind === 'event' ? SpanKind.CONSUMER : SpanKind.SERVER, attributes, parent };
    return this.tracing.inSpan(`process ${name}`, options, work);
  }

  private async invoke({ definition, handler }: Route, body: unknown): Promise<unknown> {
    const payload = checkedPayload(upgraded(definition, body), definition.payload);
    const result: unknown = await withSchemaBudgetOf(tenantOf(payload), () => handler(payload));
    // Nest returns an observable only for a failure, or from an interceptor.
    return isObservable(result) ? lastValueFrom(result, { defaultValue: undefined }) : result;
  }
}

function upgraded(definition: HandledDefinition, body: unknown): unknown {
  return definition.kind === 'event' && definition.upgrade && isJsonObject(body)
    ? definition.upgrade(body)
    : body;
}

function routesOf(service: ServiceName, registered: Map<string, MessageHandler>): Map<string, Route> {
  const routes = new Map<string, Route>();
  const faults: string[] = [];
  for (const definition of messagesOwnedBy(service)) {
    const handler = registered.get(definition.subject);
    const isEvent = definition.kind === 'event';
    if (handler) routes.set(definition.subject, { definition, handler });
    if (!handler || Boolean(handler.isEventHandler) !== isEvent) {
      faults.push(`${definition.subject} needs a handler with @${isEvent ? 'Event' : 'Message'}Pattern`);
    }
  }
  for (const subject of registered.keys()) {
    if (!routes.has(subject)) faults.push(`${subject} has a handler but is not one of its messages`);
  }
  if (faults.length > 0) throw new Error(`The ${service} service cannot start: ${faults.join('; ')}.`);
  return routes;
}

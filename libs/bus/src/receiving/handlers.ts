import type { MessageHandler } from '@nestjs/microservices';
import { SpanKind } from '@opentelemetry/api';
import { isObservable, lastValueFrom } from 'rxjs';
import { type HandledDefinition, INTERNAL_PREFIX, messagesOwnedBy, type ServiceName } from '#contracts';
import { isJsonObject } from '#json';
import { onSchemaTimeOf } from '#schema';
import type { Tracing } from '#telemetry';
import type { Bodies } from '../bodies/bodies';
import { checkedPayload, decodeBody, decodePayload } from '../bodies/json-body';
import { headerOf, type Incoming } from '../bodies/packet';
import { Pool } from '../bodies/pool';

interface Route {
  definition: HandledDefinition;
  handler: MessageHandler;
}

interface OfTenant {
  tenant_id?: string;
  caller?: { tenant_id: string };
  context?: { tenant_id: string };
}

/** The handler of each message that a service owns. */
export class Handlers {
  private readonly routes: Map<string, Route>;

  constructor(
    private readonly service: ServiceName,
    registered: Map<string, MessageHandler>,
    private readonly bodies: Bodies,
    private readonly tracing: Tracing,
  ) {
    this.routes = routesOf(service, registered);
  }

  subjectsOf(kind: HandledDefinition['kind']): string[] {
    return [...this.routes]
      .filter(([, { definition }]) => definition.kind === kind)
      .map(([subject]) => subject);
  }

  isPooled(subject: string): boolean {
    const definition = this.routes.get(subject)?.definition;
    return definition?.kind === 'request' && definition.batched === true;
  }

  async run(message: Incoming): Promise<unknown> {
    const route = this.routeOf(message);
    return this.traced(route, headerOf(message, 'traceparent'), async () =>
      this.invoke(route, decodeBody(await this.bodies.unpack(message))),
    );
  }

  /** Starts the handler for each member of a pool. */
  async runPool<T>(
    message: Incoming,
    settle: (result: Promise<unknown>, traceparent?: string) => Promise<T>,
  ): Promise<T[]> {
    const route = this.routeOf(message);
    const pool = decodePayload(await this.bodies.unpack(message), Pool) as Pool;
    return Promise.all(
      pool.map(({ traceparent, payload }) =>
        settle(
          this.traced(route, traceparent, () => this.invoke(route, payload)),
          traceparent,
        ),
      ),
    );
  }

  private routeOf({ subject }: Incoming): Route {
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
    const { caller, context = caller, tenant_id = context?.tenant_id } = payload as OfTenant;
    const result: unknown = await onSchemaTimeOf(tenant_id, () => handler(payload));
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

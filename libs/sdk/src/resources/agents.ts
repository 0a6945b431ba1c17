import type { Agent, AgentInput } from '#contracts';
import type { Conditions, RequestOptions, Transport } from '../http/transport';
import { Definitions } from './definitions';

const PATH = '/v1/agents';

export class Agents extends Definitions<AgentInput, Agent> {
  constructor(transport: Transport) {
    super(transport, PATH);
  }

  /** With `draft`, the new version serves nobody until it is published. */
  override save(
    name: string,
    body: AgentInput | Agent,
    { draft, ...conditions }: Conditions & { draft?: boolean } = {},
  ): Promise<Agent> {
    const query = { draft: draft || undefined };
    return this.transport.json({ ...conditions, method: 'PUT', path: this.pathOf(name), query, body });
  }

  /** With `include_drafts`, an agent's pending draft takes the place of its serving version. */
  override list(filter: { include_drafts?: boolean } = {}): AsyncGenerator<Agent> {
    return this.transport.pages(PATH, filter);
  }

  /** Makes a draft or an earlier version serve. It fails with `conflict` unless that has passed `suite`. */
  publish(
    name: string,
    version: number,
    { suite, ...options }: RequestOptions & Conditions & { suite?: string } = {},
  ): Promise<Agent> {
    const path = `${this.pathOf(name)}/publish`;
    return this.transport.json({ ...options, method: 'POST', path, body: { version, suite } });
  }
}

import type { Suite, SuiteInput } from '#contracts';
import type { RequestOptions, Transport } from '../http/transport';
import { Definitions } from './definitions';

export class Suites extends Definitions<SuiteInput, Suite> {
  constructor(transport: Transport) {
    super(transport, '/v1/suites');
  }

  /** Records a conversation as the suite's last case. */
  addCase(
    suite: string,
    conversationId: string,
    { name, ...options }: RequestOptions & { name?: string } = {},
  ): Promise<Suite> {
    const body = { conversation_id: conversationId, name };
    return this.transport.json({ ...options, method: 'POST', path: `${this.pathOf(suite)}/cases`, body });
  }
}

import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import {
  AddSuiteCase,
  DeleteUser,
  invalidField,
  LIMITS,
  notFound,
  RecordCase,
  ToolbusError,
} from '#contracts';
import type { OperationReply, PayloadOf, ReplyOf, Suite, SuiteCase } from '#contracts';
import { findUserDigester } from '../audit/user-digest';
import { Definitions } from '../definitions/definitions';
import { Vault } from '../secrets/vault';
import { type TenantRows, Transactions } from '../storage/transactions';
import { normaliseSuite } from './normalise-suite';
import { readCredentials, redactCase } from './redact-case';
import { suiteKind } from './suite-kind';

type Request = PayloadOf<typeof AddSuiteCase>;
type Recording = ReplyOf<typeof RecordCase> & { agent: string };

const IS_ERASED = `
  SELECT FROM erasures WHERE tenant_id = $1 AND user_id = $2
  UNION ALL
  SELECT FROM audit_entries WHERE tenant_id = $1 AND user_digest = $3 AND action = $4 AND at >= $5`;

/** Adds a conversation to a suite as a case. */
@Injectable()
export class CaseAdder {
  constructor(
    private readonly definitions: Definitions,
    private readonly transactions: Transactions,
    private readonly vault: Vault,
    private readonly bus: Bus,
  ) {}

  async add(request: Request): Promise<OperationReply<Suite>> {
    const { caller, params, body } = request;
    if (!caller.scopes.includes('read'))
      throw new ToolbusError(
        'forbidden',
        'A case shows its conversation, so this also needs the scope "read".',
      );
    // A repeated request gets its first answer, whatever has become of the conversation since.
    const recording = this.record(request);
    await Promise.allSettled([recording]);

    const reply = await this.definitions.revise(
      request,
      AddSuiteCase,
      suiteKind,
      params.suite,
      async (suite, rows) => {
        const { agent, case: recorded, opened_at } = await recording;
        if (agent !== suite.agent)
          throw new ToolbusError('conflict', `The suite has just been changed to test "${suite.agent}".`);
        if (await this.isErased(rows, recorded.user, opened_at))
          throw notFound('conversation', body.conversation_id);
        if (suite.cases.length === LIMITS.casesPerSuite)
          throw new ToolbusError(
            'too_large',
            `A suite may have ${LIMITS.casesPerSuite} cases. Add this one to another.`,
          );
        const name = nameAmong(suite.cases, body.name, recorded.name);
        return normaliseSuite({ ...suite, cases: [...suite.cases, { ...recorded, name }] });
      },
    );
    return { ...reply, status: 201 };
  }

  private async record({ caller, params, body: { conversation_id } }: Request): Promise<Recording> {
    const { tenant_id } = caller;
    const { agent } = await this.definitions.get(caller, suiteKind, params.suite);
    const reply = await this.bus.request(RecordCase, { tenant_id, conversation_id, agent });
    const credentials = await this.transactions.read(tenant_id, (rows) =>
      readCredentials(rows, this.vault, reply.case.user),
    );
    return { ...reply, agent, case: await redactCase(reply.case, credentials) };
  }

  /**
   * An erasure may have passed the suites, or even ended, since the conversation was read. One that begins after
   * this check waits for the tenant's lock, and so finds the case.
   */
  private async isErased(rows: TenantRows, user: string | undefined, since: string): Promise<boolean> {
    if (user === undefined) return false;
    const digest = (await findUserDigester(rows, this.vault))?.(user);
    const found = await rows.manager.query<object[]>(IS_ERASED, [
      rows.tenant_id,
      user,
      digest,
      DeleteUser.id,
      since,
    ]);
    return found.length > 0;
  }
}

function nameAmong(cases: SuiteCase[], wanted: string | undefined, fallback: string): string {
  const taken = new Set(cases.map(({ name }) => name));
  if (wanted !== undefined && taken.has(wanted))
    throw invalidField('name', `is "${wanted}", and the suite has a case of that name; choose another`);
  let name = wanted ?? fallback;
  for (let count = 2; taken.has(name); count++) name = `${fallback} (${count})`;
  return name;
}

import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { hasCode, type PayloadOf, PublishAgent, type ReplyOf, ToolbusError } from '#contracts';
import { audited } from '../audit/audited';
import { redactLiteral } from '../definitions/credentials';
import { withAuthor } from '../definitions/definitions';
import { serveVersion } from '../definitions/drafts';
import { checkPreconditions } from '../definitions/preconditions';
import { checkCredentialsExist, markUsersChanged, recordUses, type Use } from '../definitions/uses';
import { type StoredVersion, Versions } from '../definitions/versions';
import { type TenantRows, Transactions } from '../storage/transactions';
import { agentKind } from './agent-kind';
import type { AgentBody } from './entries';
import { checkPassed, SuiteGate } from './suite-gate';

@Controller()
export class PublishController {
  constructor(
    private readonly transactions: Transactions,
    private readonly gate: SuiteGate,
  ) {}

  @MessagePattern(PublishAgent.subject)
  async publish(@Payload() request: PayloadOf<typeof PublishAgent>): Promise<ReplyOf<typeof PublishAgent>> {
    const { caller, params, body, preconditions } = request;
    const { name } = params;
    const { version, suite } = body;
    // Asked before the tenant's lock is taken, and judged under it, so that a repeat still gets its first answer.
    const runs = suite === undefined ? undefined : await this.gate.findRuns(caller, { name, version }, suite);

    const publish = audited(caller, PublishAgent, async (rows) => {
      await checkPreconditions(rows, agentKind.name, name, preconditions, 'serving');
      const versions = new Versions<AgentBody>(rows, agentKind.name);
      const wanted = await versions.require({ name, version });
      const run = runs && (await checkPassed(rows, wanted, runs));
      const previous_version = (await versions.currentNumbers([name])).get(name);
      if (previous_version === version) return { body: withAuthor(agentKind, wanted) };

      await recordUses(rows, agentKind.name, name, await linkAgain(rows, wanted));
      await markUsersChanged(rows, agentKind.name, name, 'tool');
      rows.audit(name, { kind: agentKind.name, version, previous_version, suite, suite_run_id: run?.id });
      return { body: withAuthor(agentKind, await serveVersion(rows, agentKind.name, wanted)) };
    });
    return this.transactions.change(request, publish);
  }
}

/** Only a serving version keeps what it needs from being deleted or changed, so any other is checked as a save is. */
async function linkAgain(
  rows: TenantRows,
  { name, version, body }: StoredVersion<AgentBody>,
): Promise<Use[]> {
  try {
    const uses = await agentKind.link(agentKind.mapCredentials(body, redactLiteral), name, rows);
    await checkCredentialsExist(rows, uses);
    return uses;
  } catch (error) {
    if (!hasCode(error, 'invalid_request')) throw error;
    throw new ToolbusError(
      'conflict',
      `Version ${version} of the agent "${name}" can no longer serve: ${error.message}`,
      error.extras,
    );
  }
}

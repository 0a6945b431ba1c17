import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { type Caller, etagOf, FindLastSuiteRun, ListSuiteRuns, newId, notFound } from '#contracts';
import { type Suite, type SuiteRunSummary, ToolbusError } from '#contracts';
import { type StoredVersion, type VersionFields, Versions } from '../definitions/versions';
import { type TenantRows, Transactions } from '../storage/transactions';

type SuiteVersion = StoredVersion<Pick<Suite, 'agent'>>;

/** What the orchestrator knew of a suite's runs on one version of an agent. */
interface FoundRuns {
  suiteName: string;
  /** The versions that it was asked about. Absent if either did not exist. */
  asked?: { suite: VersionFields; agent: VersionFields };
  /** The one that decides. */
  last?: SuiteRunSummary;
  /** Without that, the last one that does not count. */
  other?: SuiteRunSummary;
}

/** Finds the run that decides whether a version of an agent may be published. */
@Injectable()
export class SuiteGate {
  constructor(
    private readonly bus: Bus,
    private readonly transactions: Transactions,
  ) {}

  async findRuns(
    caller: Caller,
    wanted: { name: string; version: number },
    suiteName: string,
  ): Promise<FoundRuns> {
    const { tenant_id } = caller;
    const [agent, suite] = await this.transactions.read(
      tenant_id,
      async (rows) =>
        [await new Versions(rows, 'agent').one(wanted), await readSuite(rows, suiteName)] as const,
    );
    if (!agent || suite?.body.agent !== agent.name) return { suiteName };

    const asked = { suite: identityOf(suite), agent: identityOf(agent) };
    const { run: last } = await this.bus.request(FindLastSuiteRun, { tenant_id, ...asked });
    if (last) return { suiteName, asked, last };
    const query = { suite: suiteName, agent: agent.name, agent_version: agent.version, limit: 1 };
    const request = { request_id: newId(), caller, params: {}, query, body: {} };
    const [other] = (await this.bus.request(ListSuiteRuns, request)).body.data;
    // An older one ran on a deleted agent of the same name.
    return { suiteName, asked, other: other && isAfter(other, agent) ? other : undefined };
  }
}

/** Gives the run that passed, or throws a `conflict` that says why there is none. `rows` must be locked. */
export async function checkPassed(
  rows: TenantRows,
  agent: VersionFields,
  { suiteName, asked, last, other }: FoundRuns,
): Promise<SuiteRunSummary> {
  const suite = await readSuite(rows, suiteName);
  if (!suite) throw notFound('suite', suiteName);
  const refusal = (reason: string): ToolbusError =>
    new ToolbusError(
      'conflict',
      `Version ${agent.version} of the agent "${agent.name}" was not published: the suite "${suiteName}" ${reason}.`,
    );

  if (suite.body.agent !== agent.name) throw refusal(`is for another agent, "${suite.body.agent}"`);
  if (!asked || etagOf(asked.suite) !== etagOf(suite) || etagOf(asked.agent) !== etagOf(agent))
    throw refusal('or the agent has changed during this request. Run the suite again');
  if (!last) throw refusal(`${whyNoRunCounts(suite, other)}. Run it with agent_version ${agent.version}`);
  if (last.status !== 'passed') throw refusal(whyNotPassed(last));
  return last;
}

function whyNoRunCounts(suite: VersionFields, other: SuiteRunSummary | undefined): string {
  if (other?.suite_version === null)
    return 'last ran on it with cases that came with the request, and not as it is saved';
  if (other?.model !== undefined)
    return `last ran on it with the model "${other.model}", and not with the agent's own`;
  if (other && (other.suite_version !== suite.version || !isAfter(other, suite)))
    return `has changed since it last ran on it, and is now at version ${suite.version}`;
  return 'has never run on it';
}

function whyNotPassed({ id, status, passed, failed, errors, progress }: SuiteRunSummary): string {
  if (status === 'running')
    return `is still running on it, with ${progress.done} of ${progress.total} trials done (run ${id}). Wait for its end`;
  if (status === 'cancelled') return `was cancelled in its last run on it (run ${id}). Run it again`;
  const counts = `${passed} passed, ${failed} failed and ${errors} had an error`;
  return status === 'failed'
    ? `failed in its last run on it (run ${id}): of its cases, ${counts}`
    : `came to no result in its last run on it (run ${id}): of its cases, ${counts}. Run it again`;
}

function readSuite(rows: TenantRows, name: string): Promise<SuiteVersion | undefined> {
  return new Versions<SuiteVersion['body']>(rows, 'suite').current(name);
}

function identityOf({ name, version, created_at }: VersionFields): VersionFields {
  return { name, version, created_at };
}

function isAfter(run: SuiteRunSummary, version: VersionFields): boolean {
  return Date.parse(run.created_at) >= Date.parse(version.created_at);
}

import { Any } from 'typeorm';
import { nestedWorkOf, ToolbusError, type ToolLabel } from '#contracts';
import { type AgentBody, entriesOfAgent, locateEntries, patternsOfAgent } from '../agents/entries';
import { entryFor, hasSearch, patternsFor, reachOf, scopesOf } from '../agents/tool-scope';
import { usersOf } from '../definitions/uses';
import { Versions } from '../definitions/versions';
import { readEmbeddingModel } from '../search/search-settings';
import { DefinitionRow, type KindName } from '../storage/entities';
import type { TenantRows } from '../storage/transactions';
import { filterInSlices } from '../tools/filter-in-slices';
import { loadTools } from '../tools/load-tools';
import type { ToolBody } from '../tools/tool-body';
import type { Written } from './history-writer';

/** For each definition that would act otherwise than before, by `keyOf`, the item that is the cause. */
type Causes = Map<string, Written>;

interface AffectedTool {
  /** Absent for a new tool. */
  before?: ToolLabel;
  after: ToolLabel;
  cause: Written;
}

const keyOf = (kind: KindName, name: string): string => `${kind}:${name}`;

/** Refuses a batch of drafts that changes what a serving agent, a phone line or a schedule runs on. It must be stored and linked. */
export async function checkServingUntouched(rows: TenantRows, written: Written[]): Promise<void> {
  const changed = written.filter(({ asDraft, hasSameBody }) => !asDraft && !hasSameBody);
  if (changed.length === 0) return;
  const line = changed.find(({ item, before }) => item.kind.name === 'phone line' && before);
  if (line) throw refusal(line, 'answers calls');

  const { causes, tools } = await followUses(rows, changed);
  for (const [key, cause] of causes) {
    if (!key.startsWith(keyOf('schedule', ''))) continue;
    const schedule = key.slice(keyOf('schedule', '').length);
    throw refusal(
      cause,
      cause.item.kind.name === 'schedule' ? 'starts work' : `the schedule "${schedule}" runs on`,
    );
  }
  const embeddingModel = await readEmbeddingModel(rows);
  const ofEmbeddings = changed.find(({ item }) => item.kind.name === 'model' && item.name === embeddingModel);
  for await (const { name, body } of new Versions<AgentBody>(rows, 'agent').scanCurrent()) {
    const cause =
      causes.get(keyOf('agent', name)) ??
      (await findReachedTool(body, tools))?.cause ??
      (await findPinnedWork(rows, body, causes)) ??
      (hasSearch(patternsOfAgent(body)) ? ofEmbeddings : undefined);
    if (cause) throw refusal(cause, `the serving agent "${name}" ${cause.before ? 'runs' : 'would run'} on`);
  }
}

/** For a bundle of drafts that names another embedding model. */
export async function checkNoAgentSearches(rows: TenantRows): Promise<void> {
  for await (const { name, body } of new Versions<AgentBody>(rows, 'agent').scanCurrent()) {
    if (!hasSearch(patternsOfAgent(body))) continue;
    throw conflict(
      'bundle.tool_search',
      `would change the embedding model, with which the serving agent "${name}" searches its tools. Leave that section out, or import without draft.`,
    );
  }
}

/** Follows each change to all that uses it. An agent's use of a tool is left out, since that depends on its pins. */
async function followUses(
  rows: TenantRows,
  changed: Written[],
): Promise<{ causes: Causes; tools: AffectedTool[] }> {
  const queue = changed.map((cause) => ({ kind: cause.item.kind.name, name: cause.item.name, cause }));
  const causes: Causes = new Map(queue.map(({ kind, name, cause }) => [keyOf(kind, name), cause]));
  for (const { kind, name, cause } of queue) {
    for (const user of await usersOf(rows, kind, name)) {
      const key = keyOf(user.kind, user.name);
      if (causes.has(key) || (kind === 'tool' && user.kind === 'agent')) continue;
      // A fallback's own fallbacks are never asked.
      if (user.kind === 'model' && cause.item.name !== name) continue;
      causes.set(key, cause);
      if (user.kind !== 'agent') queue.push({ kind: user.kind, name: user.name, cause });
    }
  }

  const names = queue.filter(({ kind }) => kind === 'tool').map(({ name }) => name);
  const where = { tenant_id: rows.tenant_id, kind: 'tool', name: Any(names) };
  const stored = await rows.manager.find(DefinitionRow, { where, order: { name: 'ASC' } });
  const tools = stored.map(({ name, tags }): AffectedTool => {
    const after = { name, tags };
    const cause = causes.get(keyOf('tool', after.name))!;
    const isItself = cause.item.kind.name === 'tool' && cause.item.name === after.name;
    if (!isItself) return { before: after, after, cause };
    const before = cause.before && { name: after.name, tags: (cause.before.body as ToolBody).tags };
    return { before, after, cause };
  });
  return { causes, tools };
}

async function findReachedTool(agent: AgentBody, tools: AffectedTool[]): Promise<AffectedTool | undefined> {
  const scopes = scopesOf(agent);
  const onStart = locateEntries(agent.on_start, 'on_start').filter(({ entry }) => !entry.version);
  const [reached] = await filterInSlices(tools, ({ after, before = after }) => {
    if (onStart.some(({ entry }) => entry.name === after.name)) return true;
    return scopes.some((scope) => {
      if (!entryFor(scope, after.name)?.entry.version) return reachOf(scope, before) ?? reachOf(scope, after);
      // A pinned version takes the newest one's tags, and with them the overrides of other patterns.
      const [had, has] = [patternsFor(scope.patterns, before), patternsFor(scope.patterns, after)];
      return had.length !== has.length || had.some((pattern) => !has.includes(pattern));
    });
  });
  return reached;
}

/** A pin holds a tool still, but not the workflow, agent or model that it runs. */
async function findPinnedWork(
  rows: TenantRows,
  agent: AgentBody,
  causes: Causes,
): Promise<Written | undefined> {
  const pins = entriesOfAgent(agent).flatMap(({ entry }) => (entry.version ? entry : []));
  const findTool = await loadTools(rows, pins);
  for (const pin of pins) {
    const work = nestedWorkOf(findTool(pin)?.target);
    const cause = work && causes.get(keyOf(work.kind, work.name));
    if (cause) return cause;
  }
  return undefined;
}

function refusal({ item: { kind, name, field }, before }: Written, effect: string): ToolbusError {
  const pin = kind.name === 'tool' ? ', pin its present version in that agent' : '';
  const waysOut = before
    ? `Save it under another name${pin}, or import without draft`
    : kind.name === 'schedule'
      ? 'Leave it out, or import without draft'
      : 'Give it a name and tags that this agent does not reach, or import without draft';
  return conflict(
    field,
    `would ${before ? 'change' : 'add'} the ${kind.name} "${name}", which ${effect}, and only agents have drafts. ${waysOut}.`,
  );
}

function conflict(field: string, message: string): ToolbusError {
  return new ToolbusError('conflict', `${field} ${message} Nothing was saved.`, {
    errors: [{ field, message }],
  });
}

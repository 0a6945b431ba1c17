import { hasCode, ToolbusError, matchesTool } from '#contracts';
import { jsonEquals } from '#json';
import { declaredParameterNames } from '#schema';
import type { Change } from '../definitions/definition-kind';
import { Versions } from '../definitions/versions';
import { UseRow } from '../storage/entities';
import type { TenantRows } from '../storage/transactions';
import type { ToolBody } from '../tools/tool-body';
import { type AgentBody, entriesOfAgent, patternsOfAgent } from './entries';
import { loadAgentTools } from './load-agent-tools';
import { checkSearchableCount, listOfferedMatches } from './pattern-limits';
import { patternsFor } from './tool-scope';

/** The kind of use by which an agent's patterns are found. It keeps nothing from being deleted. */
export const PATTERN_USE = 'tool_pattern';

/** Refuses new versions of tools that would take an agent past a limit, or show what its patterns hide. */
export async function checkMatchingAgents(rows: TenantRows, changes: Change<ToolBody>[]): Promise<void> {
  const uses = await rows.manager.findBy(UseRow, { tenant_id: rows.tenant_id, used_kind: PATTERN_USE });
  const matching = uses.filter(({ used_name }) =>
    changes.some(({ name, after }) => matchesTool(used_name, { name, tags: after.tags })),
  );
  const mayJoin = changes.some(({ before, after }) => !before || !jsonEquals(before.tags, after.tags));
  const changed = new Set(changes.map(({ name }) => name));
  const agents = new Versions<AgentBody>(rows, 'agent').scanCurrent(matching.map(({ name }) => name));
  for await (const { name, body } of agents) {
    for (const change of changes) checkStillHidden(name, body, change);
    if (!mayJoin) continue;
    try {
      // A new tag also brings a pattern's overrides to a pinned version, which must fit them.
      const pinsOne = entriesOfAgent(body).some(({ entry }) => entry.version && changed.has(entry.name));
      await (pinsOne ? loadAgentTools(rows, body) : listOfferedMatches(rows, body));
      await checkSearchableCount(rows, body);
    } catch (error) {
      if (!hasCode(error, 'invalid_request')) throw error;
      throw new ToolbusError('conflict', `This change would break the agent "${name}": ${error.message}.`);
    }
  }
}

/** A hidden parameter that goes while another comes may have been renamed. */
function checkStillHidden(
  agentName: string,
  agent: AgentBody,
  { name, before, after }: Change<ToolBody>,
): void {
  if (!before) return;
  const hidden = patternsFor(patternsOfAgent(agent), { name, tags: after.tags }).flatMap(
    ({ pattern, field }) =>
      Object.entries(pattern.inputs ?? {}).flatMap(([input, { visible }]) =>
        visible === false ? { input, field } : [],
      ),
  );
  if (hidden.length === 0) return;
  const [had, has] = [declaredParameterNames(before.parameters), declaredParameterNames(after.parameters)];
  const gone = hidden.find(({ input }) => had.includes(input) && !has.includes(input));
  const added = has.filter((input) => !had.includes(input));
  const isHidden = (input: string): boolean =>
    after.inputs?.[input]?.visible === false || hidden.some((each) => each.input === input);
  if (!gone || added.length === 0 || added.some(isHidden)) return;
  throw new ToolbusError(
    'conflict',
    `The agent "${agentName}" hides the parameter "${gone.input}" of "${name}" in ${gone.field}, and this change puts "${added[0]}" in its place. Hide that there too, or remove the one and add the other in two steps.`,
  );
}

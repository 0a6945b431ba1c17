import { ToolbusError } from '#contracts';
import { usersOf } from '../definitions/uses';
import { Versions } from '../definitions/versions';
import type { TenantRows } from '../storage/transactions';
import type { ToolBody } from '../tools/tool-body';
import { type AgentBody, locateEntries } from './entries';
import { applyEntry } from './pattern-overrides';
import { scopesOf } from './tool-scope';

/**
 * Refuses a new version of a tool that does not fit the overrides of an agent which uses it unpinned. Otherwise,
 * renaming a parameter that an agent hides would show it to the model.
 */
export async function checkOverridingAgents(rows: TenantRows, name: string, tool: ToolBody): Promise<void> {
  const users = (await usersOf(rows, 'tool', name)).filter((user) => user.kind === 'agent');
  const agents = new Versions<AgentBody>(rows, 'agent').scanCurrent(users.map((user) => user.name));
  for await (const agent of agents) {
    try {
      const onStart = { named: locateEntries(agent.body.on_start, 'on_start'), patterns: [] };
      for (const { named, patterns } of [...scopesOf(agent.body), onStart]) {
        const unpinned = named.filter(({ entry }) => entry.name === name && !entry.version);
        for (const located of unpinned) applyEntry({ ...tool, name }, patterns, located);
      }
    } catch (error) {
      if (!(error instanceof ToolbusError)) throw error;
      throw new ToolbusError(
        'conflict',
        `This change would break the agent "${agent.name}": ${error.message}. Pin its version of the tool, or change that override first.`,
      );
    }
  }
}

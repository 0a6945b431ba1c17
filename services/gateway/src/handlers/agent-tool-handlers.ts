import { Injectable } from '@nestjs/common';
import { type Caller, FindAgentTools, ListAgentTools, mayUseThroughAgent } from '#contracts';
import { ResolveSetup, SearchAgentTools, type Setup } from '#contracts';
import { type JsonObject, mergeObjects } from '#json';
import { InsertBudget } from '#placeholders';
import { visibleInPrompt } from '#visibility';
import { handle } from '../requests/api-request';
import { ServiceClient } from '../requests/service-client';
import { visibleOutputSchema } from './visible-output-schema';
import { visibleAgentTool } from './visible-tool';

/** An agent's general tools, for a model that is not ours. */
@Injectable()
export class AgentToolHandlers {
  readonly handlers = [
    handle(ListAgentTools, async ({ caller, body }, { signal }) => {
      const setup = await this.setupOf(caller, body.agent, signal);
      const [vars, budget] = [shownVariables(setup, body.variables), new InsertBudget()];
      const usable = setup.tools.filter(({ name }) => mayUseThroughAgent(caller, name));
      const tools = await Promise.all(
        usable.map(async (tool) => ({
          ...visibleAgentTool(tool, vars, budget),
          output_schema: await visibleOutputSchema(tool),
        })),
      );
      return { status: 200, body: { tools, searches: Boolean(setup.searches) } };
    }),
    handle(SearchAgentTools, async ({ caller, body: { agent, variables, query, limit } }, { signal }) => {
      const setup = await this.setupOf(caller, agent, signal);
      if (!setup.searches) return { status: 200, body: { tools: [], searches: false } };
      const search = { query, limit, only: caller.restrictions?.tools };
      const wanted = { tenant_id: caller.tenant_id, agent, agent_version: setup.agent?.version, search };
      const { ranked } = await this.services.request(FindAgentTools, wanted, signal);
      const [vars, budget] = [shownVariables(setup, variables), new InsertBudget()];
      const tools = ranked.map(({ tool }) => visibleAgentTool(tool, vars, budget));
      return { status: 200, body: { tools, searches: true } };
    }),
  ];

  constructor(private readonly services: ServiceClient) {}

  private async setupOf({ tenant_id }: Caller, agent: string, signal: AbortSignal): Promise<Setup> {
    return (await this.services.request(ResolveSetup, { tenant_id, agent }, signal)).setup!;
  }
}

/** What an outside model reads goes on to where nobody here can follow it, as does a nested agent's answer. */
function shownVariables({ agent, marks = {} }: Setup, given?: JsonObject): JsonObject {
  return visibleInPrompt(mergeObjects(agent?.variables, given), marks, { isNested: true });
}

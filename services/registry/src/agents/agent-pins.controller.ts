import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { type PayloadOf, RefreshAgentTools, type ReplyOf } from '#contracts';
import { Definitions } from '../definitions/definitions';
import { Versions } from '../definitions/versions';
import type { TenantRows } from '../storage/transactions';
import { agentKind } from './agent-kind';
import { type AgentBody, entriesOfAgent, mapPinnedVersions } from './entries';

@Controller()
export class AgentPinsController {
  constructor(private readonly definitions: Definitions) {}

  @MessagePattern(RefreshAgentTools.subject)
  refresh(
    @Payload() request: PayloadOf<typeof RefreshAgentTools>,
  ): Promise<ReplyOf<typeof RefreshAgentTools>> {
    return this.definitions.revise(
      request,
      RefreshAgentTools,
      agentKind,
      request.params.name,
      withNewestPins,
    );
  }
}

async function withNewestPins(agent: AgentBody, rows: TenantRows): Promise<AgentBody> {
  const pinned = entriesOfAgent(agent).flatMap(({ entry }) => (entry.version ? entry.name : []));
  const newest = await new Versions(rows, 'tool').currentNumbers(pinned);
  return mapPinnedVersions(agent, ({ name, version }) => newest.get(name) ?? version);
}

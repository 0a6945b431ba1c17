import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { type EffectiveTool, notFound, overridableToolFields, type PayloadOf } from '#contracts';
import { ResolveNewestTool } from '#contracts';
import { type Json, jsonEquals, type JsonObject, ownValue } from '#json';
import type { Overrides } from '../agents/entries';
import { withOverrides } from '../agents/overrides';
import { Versions } from '../definitions/versions';
import { Transactions } from '../storage/transactions';
import type { ToolBody } from '../tools/tool-body';
import { Resolver } from './resolver';

/** The members of `used` that `saved` lacks or has otherwise. */
function changesIn<T extends object>(used: T | undefined, saved: object | undefined): T | undefined {
  const changed = Object.entries(used ?? {}).filter(
    ([name, value]) => !jsonEquals(value as Json, ownValue(saved as JsonObject | undefined, name)),
  );
  return changed.length > 0 ? (Object.fromEntries(changed) as T) : undefined;
}

/** They are read from the result, because a state, a pattern or a conversation may have set them, and changed since. */
function overridesIn(used: EffectiveTool, saved: ToolBody): Overrides {
  const changed = Object.entries(changesIn(used, saved) ?? {});
  const [target, savedTarget] = [used.target, saved.target] as (Overrides | undefined)[];
  return {
    ...Object.fromEntries(changed.filter(([field]) => field in overridableToolFields)),
    inputs: changesIn(used.inputs, saved.inputs),
    headers: changesIn(target?.headers, savedTarget?.headers),
    config: changesIn(target?.config, savedTarget?.config),
    once: used.added_once,
  };
}

@Controller()
export class NewestToolController {
  constructor(
    private readonly resolver: Resolver,
    private readonly transactions: Transactions,
  ) {}

  @MessagePattern(ResolveNewestTool.subject)
  async resolve(
    @Payload() { tenant_id, tool, version, used_at }: PayloadOf<typeof ResolveNewestTool>,
  ): Promise<EffectiveTool> {
    const { name } = tool;
    const saved = await this.transactions.read(tenant_id, (rows) =>
      new Versions<ToolBody>(rows, 'tool').require({ name, version }),
    );
    // Numbers start again after a deletion.
    if (Date.parse(saved.created_at) > Date.parse(used_at)) throw notFound('tool', name);
    return withOverrides(await this.resolver.tool(tenant_id, name), overridesIn(tool, saved.body));
  }
}

import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { ImportRetell, REDACTED, ToolbusError } from '#contracts';
import type { ImportReport, PayloadOf, ReplyOf } from '#contracts';
import type { JsonObject } from '#json';
import { Batches } from '../batches/batches';
import type { BatchItem } from '../batches/batch-item';
import { isLiteral } from '../definitions/credentials';
import { convertRetellAsync } from '../definitions/normalise-async';
import type { AnyKind } from '../kinds';
import { phoneLineKind } from '../phone-lines/phone-line-kind';
import { toolKind } from '../tools/tool-kind';
import { definitionOf } from './convert-tool';

@Controller()
export class RetellImportController {
  constructor(private readonly batches: Batches) {}

  @MessagePattern(ImportRetell.subject)
  async import(@Payload() request: PayloadOf<typeof ImportRetell>): Promise<ReplyOf<typeof ImportRetell>> {
    const { body } = request;
    const converted = await convertRetellAsync(body);
    const agent = definitionOf(body.agent, converted.agent);
    const tools = converted.tools.map(([name, tool]) => definitionOf(name, tool));
    const items: BatchItem[] = [
      ...tools.map((definition, index): BatchItem => ({
        kind: 'tool',
        definition,
        field: `tools[${index}]`,
      })),
      { kind: 'agent', definition: agent, field: 'agent' },
    ];
    const line = converted.phoneLine && { ...converted.phoneLine, agent: body.agent };
    if (line) items.push({ kind: 'phone line', definition: line, field: 'phone_line' });
    const check = body.replace ? undefined : checkNoneReplaced;
    const report = await this.batches.save(request, ImportRetell, items, body.dry_run, check);
    return {
      body: {
        ...report,
        agent,
        tools: tools.map((tool) => withoutCredentials(toolKind, tool)),
        phone_line: line && withoutCredentials(phoneLineKind, line),
        not_carried_over: converted.notes,
      },
    };
  }
}

function withoutCredentials(kind: AnyKind, definition: JsonObject): JsonObject {
  return kind.mapCredentials(definition, ({ value }) => (isLiteral(value) ? REDACTED : value)) as JsonObject;
}

/** Retell's agents each have their own tools, so two often use one name for different things. */
function checkNoneReplaced({ changes }: ImportReport): void {
  const names = changes
    .filter(({ action }) => action === 'updated')
    .map(({ kind, name }) => `the ${kind} "${name}"`);
  if (names.length === 0) return;
  throw new ToolbusError(
    'conflict',
    `Nothing was saved, because the import would change ${names.join(', ')}. Set replace to true, or choose other names with tool_prefix and agent.`,
  );
}

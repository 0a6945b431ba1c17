import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { type EffectiveTool, ResolveTool, type VariableMarks, type Workflow } from '#contracts';
import { type Json, type JsonObject, objectOf } from '#json';
import { Setups } from '../definitions/setups';
import { valuesOf } from '../machine/variables';
import { fillValue } from '../machine/workflow/templates';
import { unlessNotFound } from '../storage/conversation-rows';
import { callsAtAnyDepth, type PastCall, type PastTurn, turnsAtAnyDepth } from './transcript';

/** A check that a replay makes again. It must come out the same with stand-ins in the value. */
export interface Rule {
  schema: JsonObject;
  value: Json;
}

export interface ReplayTerms {
  rules: Rule[];
  definitions: Json[];
  /** What the agent hides today. A conversation may be older than that, and one of format 1 has no marks. */
  marks?: VariableMarks;
}

/** Reads the definitions as they are now, since those are what a replay runs on. */
@Injectable()
export class ReplayRules {
  constructor(
    private readonly bus: Bus,
    private readonly setups: Setups,
  ) {}

  async of(tenant_id: string, agent: string, turns: PastTurn[]): Promise<ReplayTerms> {
    const setup = await this.setups.current({ tenantId: tenant_id, agent }).catch(unlessNotFound);
    const calls = callsAtAnyDepth(turns).filter(({ record }) => record.call.tool_version !== null);
    const tools = new Map<string, EffectiveTool | undefined>();
    for (const name of new Set(calls.map(({ record }) => record.call.tool)))
      tools.set(name, await this.bus.request(ResolveTool, { tenant_id, name }).catch(unlessNotFound));

    const runs = turnsAtAnyDepth(turns).filter(({ workflow }) => workflow);
    const workflows = new Map<string, Workflow | undefined>();
    for (const name of new Set(runs.map(({ workflow }) => workflow!.name)))
      workflows.set(name, (await this.setups.workflow(tenant_id, name).catch(unlessNotFound))?.definition);

    return {
      marks: setup?.marks,
      rules: [
        ...calls.flatMap((call) => rulesOfCall(call, tools.get(call.record.call.tool))),
        ...runs.flatMap((run) => rulesOfRun(run, workflows.get(run.workflow!.name))),
      ],
      definitions: [...tools.values(), ...workflows.values()].map((each) => (each ?? null) as Json),
    };
  }
}

function rulesOfCall({ record: { call, outputs } }: PastCall, tool: EffectiveTool | undefined): Rule[] {
  const condition = typeof tool?.approval === 'object' ? tool.approval.when : undefined;
  return [
    { schema: tool?.parameters, value: call.arguments },
    { schema: condition, value: call.arguments },
    { schema: call.status === 'succeeded' ? outputs?.schema : undefined, value: call.output },
  ].filter((rule): rule is Rule => rule.schema !== undefined);
}

function rulesOfRun({ workflow, variables }: PastTurn, definition: Workflow | undefined): Rule[] {
  if (!workflow || !definition) return [];
  const nodes = objectOf(Object.entries(workflow.nodes).map(([id, { output }]) => [id, output]));
  const scope = { nodes, input: workflow.input, vars: valuesOf(variables) };
  return [
    { schema: definition.parameters ?? {}, value: workflow.input },
    ...definition.nodes.flatMap(({ when }) =>
      when ? { schema: when.matches, value: fillValue(when.value, scope) } : [],
    ),
  ];
}

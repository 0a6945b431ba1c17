import { type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../limits';
import { AnyJson, AnyObject, Choice, Closed, Count, Id, MapOf, ModelName, Name, Timestamp } from '../shapes';
import { CALL_STATUSES, Failure } from './calls';
import { defineDefinitionOperations, ignoredVersionFields, versionFields } from './definition-operations';
import { OutputSchema } from './output-schema';
import { Position } from './position';

export const NodeId = Type.String({
  pattern: '^[A-Za-z0-9_-]{1,64}$',
  description: '1 to 64 of letters, digits, "_" and "-"',
});

export const LOOP_CONCURRENCY = 8;

export const NodeWait = Closed(
  {
    ms: Type.Optional(
      Type.Union([Type.Integer({ minimum: 0, maximum: LIMITS.waitMs }), Type.String({ maxLength: 1000 })], {
        description: 'A whole number, or a placeholder for one',
      }),
    ),
    until: Type.Optional(
      Type.String({ maxLength: 1000, description: 'A time with its offset, or a placeholder for one' }),
    ),
  },
  { title: 'NodeWait', description: 'Give `ms` or `until`' },
);
export type NodeWait = Static<typeof NodeWait>;

export const WorkflowNode = Closed(
  {
    id: NodeId,
    tool: Type.Optional(Name),
    arguments: Type.Optional(AnyObject),
    model: Type.Optional(ModelName),
    agent: Type.Optional(Name),
    prompt: Type.Optional(Type.String({ minLength: 1, maxLength: 100_000 })),
    output_schema: Type.Optional(OutputSchema),
    needs: Type.Optional(Type.Array(NodeId, { maxItems: LIMITS.nodesPerWorkflow })),
    when: Type.Optional(Closed({ value: AnyJson, matches: AnyObject })),
    on_error: Type.Optional(Choice(['fail', 'continue'], { default: 'fail' })),
    wait: Type.Optional(NodeWait),
    for_each: Type.Optional(
      Type.String({
        maxLength: 1000,
        description:
          'A placeholder for a list. The node runs once for each item, with `{item}` and `{index}`',
      }),
    ),
    concurrency: Type.Optional(
      Type.Integer({ minimum: 1, maximum: LIMITS.loopConcurrency, default: LOOP_CONCURRENCY }),
    ),
    position: Type.Optional(Position),
  },
  { title: 'WorkflowNode', description: 'Give `tool`, `wait`, or else `model` or `agent` with a `prompt`' },
);
export type WorkflowNode = Static<typeof WorkflowNode>;

const workflowFields = {
  description: Type.Optional(Type.String({ maxLength: 100_000 })),
  parameters: Type.Optional(AnyObject),
  nodes: Type.Array(WorkflowNode, { minItems: 1, maxItems: LIMITS.nodesPerWorkflow }),
  output: Type.Optional(AnyJson),
  input_position: Type.Optional(Position),
  output_position: Type.Optional(Position),
};

export const WorkflowInput = Closed(
  { ...workflowFields, ...ignoredVersionFields },
  { title: 'WorkflowInput' },
);
export type WorkflowInput = Static<typeof WorkflowInput>;

export const Workflow = Type.Object(
  { name: Name, ...versionFields, ...workflowFields },
  { title: 'Workflow' },
);
export type Workflow = Static<typeof Workflow>;

export const WorkflowOperations = defineDefinitionOperations('workflow', Name, WorkflowInput, Workflow);

export const NodeStatus = Choice(['pending', 'skipped', ...CALL_STATUSES]);

export const ItemCounts = Type.Object(
  {
    total: Count,
    pending: Count,
    /** Ordered and not ended, which includes those that wait for a person. */
    open: Count,
    succeeded: Count,
    /** Failed or rejected. */
    failed: Count,
    unknown: Count,
    skipped: Count,
    cancelled: Count,
  },
  { title: 'ItemCounts', description: "How a loop's items stand. The others add up to `total`" },
);
export type ItemCounts = Static<typeof ItemCounts>;

export const NodeProgress = Type.Object(
  {
    status: NodeStatus,
    output: AnyJson,
    call_id: Type.Optional(Id),
    error: Type.Optional(Failure),
    items: Type.Optional(ItemCounts),
    /** A loop's outputs are too large to keep together. Its items' calls have them. */
    output_omitted: Type.Optional(Type.Boolean()),
    /** When a `wait` node ends, or did. It is `running` until then. */
    wait_until: Type.Optional(Timestamp),
    /** Its outcome is that of an earlier run, which this one resumes. */
    reused: Type.Optional(Type.Boolean()),
  },
  { title: 'NodeProgress' },
);
export type NodeProgress = Static<typeof NodeProgress>;

export const runDetails = {
  /** Set while it only waits for a time: the first at which it goes on. */
  wait_until: Type.Optional(Timestamp),
  resume_of: Type.Optional(Id),
  /** The run that resumes it. */
  resumed_as: Type.Optional(Id),
  /** The name of the schedule that started it. */
  schedule: Type.Optional(Name),
  /** How many calls of loops are not in `calls`. The nodes' items lead to them. */
  calls_omitted: Type.Optional(Count),
  /** Set once it has ended in a way that can be resumed. */
  resumable: Type.Optional(Type.Boolean()),
};

/** Whether a run's `wait_until` is so far off that nobody should hold a request open for it. */
export function isLongWait(until: string | undefined, now: Date): boolean {
  return until !== undefined && Date.parse(until) - now.getTime() > LIMITS.awaitedWaitMs;
}

/** What a turn that runs a workflow shows of it. */
export const WorkflowProgress = Type.Object(
  {
    name: Name,
    version: Type.Integer(),
    input: AnyObject,
    output: AnyJson,
    nodes: MapOf(NodeProgress),
    ...runDetails,
  },
  { title: 'WorkflowProgress' },
);
export type WorkflowProgress = Static<typeof WorkflowProgress>;

import { type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../limits';
import { AnyJson, AnyObject, Choice, Closed, Id, MapOf, ModelName, Name } from '../shapes';
import { CALL_STATUSES, Failure } from './calls';
import { defineDefinitionOperations, ignoredVersionFields, versionFields } from './definition-operations';
import { OutputSchema } from './output-schema';

export const NodeId = Type.String({
  pattern: '^[A-Za-z0-9_-]{1,64}$',
  description: '1 to 64 of letters, digits, "_" and "-"',
});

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
  },
  { title: 'WorkflowNode', description: 'Give `tool`, or else `model` or `agent` with a `prompt`' },
);
export type WorkflowNode = Static<typeof WorkflowNode>;

const workflowFields = {
  description: Type.Optional(Type.String({ maxLength: 100_000 })),
  parameters: Type.Optional(AnyObject),
  nodes: Type.Array(WorkflowNode, { minItems: 1, maxItems: LIMITS.nodesPerWorkflow }),
  output: Type.Optional(AnyJson),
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

export const NodeProgress = Type.Object(
  {
    status: Choice(['pending', 'skipped', ...CALL_STATUSES]),
    output: AnyJson,
    call_id: Type.Optional(Id),
    error: Type.Optional(Failure),
  },
  { title: 'NodeProgress' },
);
export type NodeProgress = Static<typeof NodeProgress>;

/** What a turn that runs a workflow shows of it. */
export const WorkflowProgress = Type.Object(
  { name: Name, version: Type.Integer(), input: AnyObject, output: AnyJson, nodes: MapOf(NodeProgress) },
  { title: 'WorkflowProgress' },
);
export type WorkflowProgress = Static<typeof WorkflowProgress>;

import { type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../limits';
import { defineOperation } from '../operation';
import {
  AnyJson,
  AnyObject,
  Choice,
  Closed,
  Id,
  Label,
  MapOf,
  ModelName,
  Name,
  UserId,
  Count,
  Page,
  PageQuery,
} from '../shapes';
import { PhoneParties } from './conversations';
import { defineDefinitionOperations, ignoredVersionFields, versionFields } from './definition-operations';
import { Content, InputParts } from './files';
import { OutputSchema } from './output-schema';
import { ToolChoice } from './turns';

const Text = Type.String({ minLength: 1, maxLength: 100_000 });

export const ExpectedCall = Closed(
  { tool: Name, arguments: Type.Optional(AnyObject) },
  { title: 'ExpectedCall', description: 'The listed arguments must be equal. The call may have others' },
);
export type ExpectedCall = Static<typeof ExpectedCall>;

export const Expectation = Closed(
  {
    calls: Type.Optional(
      Type.Array(ExpectedCall, {
        maxItems: LIMITS.resultsPerCase,
        description: 'In order, with any calls to other tools between them. An empty list allows no call',
      }),
    ),
    never: Type.Optional(Type.Array(Name, { maxItems: LIMITS.toolsPerAgent })),
    state: Type.Optional(Name),
    output_contains: Type.Optional(Type.Union([Text, Type.Array(Text, { maxItems: 64 })])),
    judge: Type.Optional(Closed({ model: ModelName, criteria: Text }, { title: 'Judge' })),
  },
  { title: 'Expectation' },
);
export type Expectation = Static<typeof Expectation>;

export const CaseTurn = Closed(
  {
    /** A list here, or in a message's `content`, is stored as `parts`. */
    input: Type.Optional(Content),
    parts: Type.Optional(InputParts),
    messages: Type.Optional(
      Type.Array(
        Closed(
          {
            role: Choice(['system', 'user', 'assistant']),
            content: Type.Optional(Content),
            parts: Type.Optional(InputParts),
          },
          { title: 'CaseMessage' },
        ),
        { maxItems: LIMITS.turnsPerCase, description: 'They join the history before the turn' },
      ),
    ),
    variables: Type.Optional(AnyObject),
    tool_choice: Type.Optional(ToolChoice),
    output_schema: Type.Optional(OutputSchema),
    expect: Type.Optional(Expectation),
  },
  { title: 'CaseTurn' },
);
export type CaseTurn = Static<typeof CaseTurn>;

export const CaseError = Closed(
  {
    message: Type.String({ maxLength: 100_000 }),
    code: Type.Optional(Type.String({ pattern: '^[a-z0-9_]{1,64}$' })),
    status: Type.Optional(Choice(['failed', 'unknown'], { default: 'failed' })),
    /** What the endpoint answered with its error. */
    body: Type.Optional(AnyJson),
  },
  { title: 'CaseError' },
);
export type CaseError = Static<typeof CaseError>;

export const CaseResult = Closed(
  {
    tool: Name,
    arguments: Type.Optional(AnyObject),
    output: Type.Optional(AnyJson),
    error: Type.Optional(Type.Union([Type.String({ maxLength: 100_000 }), CaseError])),
  },
  { title: 'CaseResult', description: 'What a tool answers in this case: give `output` or `error`' },
);
export type CaseResult = Static<typeof CaseResult>;

export const Simulation = Closed(
  { model: ModelName, goal: Text, max_turns: Type.Integer({ minimum: 1, maximum: LIMITS.turnsPerCase }) },
  { title: 'Simulation', description: 'A model plays the user' },
);
export type Simulation = Static<typeof Simulation>;

export const SuiteCase = Closed(
  {
    name: Label,
    /** Fills `{system.user}`. Erasing this user erases the case. */
    user: Type.Optional(UserId),
    now: Type.Optional(Type.String({ maxLength: 64, description: 'Fixes `{system.now}`. RFC 3339' })),
    phone: Type.Optional(PhoneParties),
    variables: Type.Optional(AnyObject),
    turns: Type.Optional(Type.Array(CaseTurn, { minItems: 1, maxItems: LIMITS.turnsPerCase })),
    simulate: Type.Optional(Simulation),
    /** Of a simulation's whole conversation. */
    expect: Type.Optional(Expectation),
    results: Type.Optional(Type.Array(CaseResult, { maxItems: LIMITS.resultsPerCase })),
    approvals: Type.Optional(
      MapOf(Type.Boolean(), { maxProperties: LIMITS.toolsPerAgent, description: 'By tool. Default: true' }),
    ),
    recorded_from: Type.Optional(Id),
  },
  { title: 'SuiteCase', description: 'Give `turns`, or `simulate` and `expect`' },
);
export type SuiteCase = Static<typeof SuiteCase>;

const suiteFields = {
  description: Type.Optional(Type.String({ maxLength: 100_000 })),
  agent: Name,
  cases: Type.Array(SuiteCase, { maxItems: LIMITS.casesPerSuite }),
};

export const SuiteInput = Closed({ ...suiteFields, ...ignoredVersionFields }, { title: 'SuiteInput' });
export type SuiteInput = Static<typeof SuiteInput>;

export const Suite = Type.Object({ name: Name, ...versionFields, ...suiteFields }, { title: 'Suite' });
export type Suite = Static<typeof Suite>;

export const SuiteOperations = defineDefinitionOperations('suite', Name, SuiteInput, Suite);

export const SuiteSummary = Type.Object(
  {
    name: Name,
    ...versionFields,
    description: suiteFields.description,
    agent: Name,
    case_count: Count,
  },
  { title: 'SuiteSummary' },
);
export type SuiteSummary = Static<typeof SuiteSummary>;

export const ListSuiteSummaries = defineOperation({
  id: 'suites.list_summaries',
  summary: 'List suites by name, without their cases',
  method: 'GET',
  path: '/v1/suite-summaries',
  owner: 'registry',
  access: ['define', 'read'],
  query: PageQuery,
  response: Page(SuiteSummary),
});

export const AddSuiteCase = defineOperation({
  id: 'suites.add_case',
  summary: "Add a case with a conversation's inputs and results, which expects its calls",
  method: 'POST',
  path: '/v1/suites/{suite}/cases',
  owner: 'registry',
  access: ['define'],
  repeatable: true,
  timeoutMs: 2 * 60_000,
  // Not `name`: gRPC and NATS take the path's values and the body's as one object.
  params: Closed({ suite: Name }),
  body: Closed({ conversation_id: Id, name: Type.Optional(Label) }),
  statuses: [201],
  response: Suite,
  hasEtag: true,
});

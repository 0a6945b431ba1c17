import { MAX_JSON_DEPTH } from '#json';

const KIB = 1024;
const MIB = 1024 * KIB;

/** Sizes past which Toolbus refuses at once. docs/guarantees.md lists them for users. */
export const LIMITS = {
  requestBytes: 4 * MIB,
  /** An endpoint's reply, after decompression. */
  toolReplyBytes: 4 * MIB,
  /** A model's reply with its stream framing, after decompression. */
  modelReplyBytes: 64 * MIB,
  /** The text, reasoning and arguments of one reply of a model. */
  modelOutputBytes: 4 * MIB,
  /** How long a model may send nothing. Some reason for minutes before their first token. */
  modelSilenceMs: 300_000,
  fallbacksPerModel: 8,
  examplesPerTool: 20,
  /** How many repairs of its arguments a call lists. The others are counted. */
  repairsPerCall: 20,
  busMessageBytes: 64 * MIB,
  jsonDepth: MAX_JSON_DEPTH,
  schemaBytes: 256 * KIB,
  variablesBytes: 256 * KIB,
  /** All that placeholders insert into one text, value or request to a model. */
  insertsBytes: 8 * MIB,
  /** In a request's body, or an object in it whose fields Toolbus reads, such as a target's `headers`. */
  fieldsPerObject: 20_000,
  placeholdersPerDefinition: 20_000,
  /** At the top level of a call's arguments or a run's input. Nested ones are bounded by bytes alone. */
  argumentsPerCall: 20_000,
  /** The items and members that one call writes one by one, into a form, a URL or headers. */
  fieldsPerRequest: 20_000,
  /** Offered in one step, transitions and hand-offs included. */
  toolsPerStep: 128,
  toolsPerAgent: 512,
  /** That one agent reaches with `search`. */
  searchableTools: 10_000,
  /** Of those, how many are offered though the model has neither searched for them nor called them. */
  unaskedTools: 10,
  tagsPerTool: 64,
  fileBytes: 25 * MIB,
  /** That one call takes in its arguments, and that it gives in its output. */
  filesPerCall: 64,
  /** All the files in one request to a webhook. */
  requestFilesBytes: 100 * MIB,
  /** A request that has room for the largest file as base64. */
  requestWithFilesBytes: 38 * MIB,
  /** Of a call's files, how much is included in a result at `/mcp`. */
  mcpFileBytes: 4 * MIB,
  partsPerMessage: 256,
  statesPerAgent: 128,
  callsPerStep: 128,
  nodesPerWorkflow: 100,
  itemsPerLoop: 10_000,
  loopConcurrency: 128,
  /** How long one `wait` node may last. */
  waitMs: 366 * 86_400_000,
  /** A request does not wait for a run that only waits for a time further off. */
  awaitedWaitMs: 30_000,
  /** All that the placeholders of one run insert, beside those of its loops, or of one item of a loop. */
  runInsertsBytes: 8 * MIB,
  /** All that the placeholders of one run's loops insert. */
  loopInsertsBytes: 256 * MIB,
  /** Loops with more items together list only some of their calls in their run. */
  listedItems: 500,
  /** Workflows, agents and models that run inside one another. */
  nesting: 8,
  /** Of one conversation, in the background or awaiting approval. */
  openCalls: 256,
  /** Past this, a turn lists further calls without their outputs. */
  turnCallsBytes: 16 * MIB,
  /** A turn's `output`, as JSON. Past this it is cut. */
  turnOutputBytes: 8 * MIB,
  /** The newest part of a history, which is all that a model is sent. */
  historyBytes: 32 * MIB,
  /** In one OpenAI-compatible request. */
  chatMessages: 4096,
  stopTexts: 16,
  stopTextChars: 256,
  queuedTurns: 32,
  /** The turns and messages that wait in one conversation. */
  queuedBytes: 32 * MIB,
  /** Turns started by background results, with no client's turn between them. */
  followUpsInARow: 10,
  /** A document fetched for an import, and all the tools made of it. */
  importBytes: 32 * MIB,
  importOperations: 5000,
  /** A schedule's `input`, as JSON. */
  scheduleInputBytes: 256 * KIB,
  /** The due times that a schedule's history keeps. */
  scheduleHistory: 100,
  casesPerSuite: 500,
  turnsPerCase: 100,
  resultsPerCase: 1000,
  repeatsPerCase: 100,
  /** A suite's cases times the run's `repeats`. */
  trialsPerRun: 5000,
  /** How long figures are kept, by the day and by the hour. */
  insightDays: 400,
  hourlyInsightDays: 35,
  /** The rolled-up rows of one service that one request for insights may read. */
  insightRows: 200_000,
  redirects: 5,
  pageSize: 200,
} as const;

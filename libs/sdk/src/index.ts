export type { Agent, AgentInput, Call, Conversation, Message, Model, ModelInput } from '#contracts';
export type {
  Repair,
  StopReason,
  Tool,
  ToolExample,
  ToolInput,
  Turn,
  Workflow,
  WorkflowInput,
} from '#contracts';
export type {
  ApiKey,
  AuditEntry,
  Connection,
  Connector,
  ConnectorInput,
  User,
  WorkflowRun,
} from '#contracts';
export type { FileSummary, ImportRule, MessagePart, StoredFile } from '#contracts';
export type { ToolMatch, ToolPattern, ToolSearchSettings } from '#contracts';
export type { CaseOutcome, Suite, SuiteCase, SuiteInput, SuiteRun, SuiteRunSummary } from '#contracts';
export type { LoopItem, Schedule, ScheduleInput, ScheduleRun, WorkflowNode } from '#contracts';
export type { InsightGroup, Insights } from '#contracts';
export { etagOf, filesIn } from '#contracts';
export { ExactNumber, type Json, type JsonObject, parseJson } from '#json';
export { connect, type ConnectOptions, type OpenOptions, type ServeOptions, type Toolbus } from './toolbus';
export type { ToolbusEvent } from './conversations/events';
export type { Generation } from './conversations/generation';
export type { GenOptions, Sequence } from './conversations/sequence';
export { ConnectionError, type ErrorCode, ToolbusError, TurnError } from './errors';
export type { Content, Part } from './files/content';
export type { FileSource } from './files/file-source';
export type { UploadOptions } from './files/files';
export { stringifyJson } from './http/json-body';
export type { Conditions, RequestOptions } from './http/transport';
export type { RunWaitOptions } from './resources/runs';
export type { SchedulePreview } from './resources/schedules';
export type { SuiteRunOptions, SuiteWaitOptions } from './resources/suite-runs';
export type { WorkFilter } from './resources/work-filter';
export type { ArgumentsOf } from './tools/arguments';
export { type FunctionTool, tool, type ToolContext, ToolError } from './tools/function-tool';
export type { Worker } from './tools/worker';
export { SignatureError, verifyWebhook, type Webhook } from './webhooks';

import { agentKind } from './agents/agent-kind';
import { connectorKind } from './connectors/connector-kind';
import type { DefinitionKind } from './definitions/definition-kind';
import { modelKind } from './models/model-kind';
import { phoneLineKind } from './phone-lines/phone-line-kind';
import { scheduleKind } from './schedules/schedule-kind';
import { suiteKind } from './suites/suite-kind';
import { toolKind } from './tools/tool-kind';
import { workflowKind } from './workflows/workflow-kind';

export type AnyKind = DefinitionKind<unknown, object>;

/** Every kind of versioned definition. Each gets its routes, and its section of a bundle, from this list. */
export const KINDS = [
  connectorKind,
  modelKind,
  toolKind,
  agentKind,
  workflowKind,
  phoneLineKind,
  suiteKind,
  scheduleKind,
] as readonly AnyKind[];

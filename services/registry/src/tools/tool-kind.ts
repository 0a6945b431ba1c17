import { Name, type Tool, type ToolInput, ToolOperations } from '#contracts';
import { checkMatchingAgents } from '../agents/check-matching-agents';
import { checkOverridingAgents } from '../agents/check-overriding-agents';
import { mapCredentialFields } from '../definitions/credentials';
import type { BodyOf, DefinitionKind } from '../definitions/definition-kind';
import { checkDefined } from '../definitions/uses';
import { Versions } from '../definitions/versions';
import type { WorkflowBody } from '../workflows/normalise-workflow';
import { checkExamplesOfWorkflowTool } from './examples';
import { normaliseTool } from './normalise-tool';
import { credentialsOfTool, type ToolBody } from './tool-body';

export const toolKind: DefinitionKind<ToolInput, Omit<BodyOf<Tool>, 'notes'>> = {
  name: 'tool',
  nameShape: Name,
  operations: ToolOperations,
  listedIn: 'tools',
  normalise: normaliseTool,

  async link(tool: ToolBody, name, rows) {
    await checkOverridingAgents(rows, name, tool);
    if (tool.target?.type !== 'workflow') return credentialsOfTool(tool);
    if (tool.examples) {
      const workflow = await new Versions<WorkflowBody>(rows, 'workflow').current(tool.target.name);
      await checkExamplesOfWorkflowTool(tool, workflow?.body.parameters);
    }
    return [await checkDefined(rows, { kind: 'workflow', name: tool.target.name, field: 'target.name' })];
  },

  checkStored: checkMatchingAgents,
  tagsOf: (tool) => tool.tags,

  mapCredentials(tool, replace) {
    if (!tool.target || tool.target.type === 'workflow') return tool;
    return {
      ...tool,
      target: mapCredentialFields(tool.target, { field: 'target.', slot: tool.target.type }, replace),
    };
  },

  isCustomTool: (tool) => tool.target?.type !== 'builtin',
};

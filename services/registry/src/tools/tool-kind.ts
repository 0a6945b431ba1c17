import { Name, nestedWorkOf, type Tool, type ToolInput, ToolOperations } from '#contracts';
import { checkMatchingAgents } from '../agents/check-matching-agents';
import { checkOverridingAgents } from '../agents/check-overriding-agents';
import { mapCredentialFields } from '../definitions/credentials';
import type { BodyOf, Change, DefinitionKind } from '../definitions/definition-kind';
import { checkDefined } from '../definitions/uses';
import { Versions } from '../definitions/versions';
import type { WorkflowBody } from '../workflows/normalise-workflow';
import { checkExamplesOfWorkflowTool } from './examples';
import { normaliseTool } from './normalise-tool';
import { credentialsOfTool, type ToolBody } from './tool-body';
import { checkTransferNumber, transferNumberOf } from './transfer-number';

export const toolKind: DefinitionKind<ToolInput, Omit<BodyOf<Tool>, 'notes' | 'inherited'>> = {
  name: 'tool',
  nameShape: Name,
  operations: ToolOperations,
  listedIn: 'tools',
  normalise: normaliseTool,

  async link(tool: ToolBody, name, rows) {
    await checkOverridingAgents(rows, name, tool);
    if (tool.examples && tool.target?.type === 'workflow') {
      const workflow = await new Versions<WorkflowBody>(rows, 'workflow').current(tool.target.name);
      await checkExamplesOfWorkflowTool(tool, workflow?.body.parameters);
    }
    const work = nestedWorkOf(tool.target);
    if (!work) return credentialsOfTool(tool);
    return [
      await checkDefined(rows, {
        ...work,
        field: work.kind === 'model' ? 'target.config.model' : 'target.name',
      }),
    ];
  },

  async checkStored(rows, changes: Change<ToolBody>[]) {
    // Only a new number is checked, so that a tool from before this check can still be saved.
    for (const { name, before, after } of changes) {
      const number = transferNumberOf(after.target);
      if (number !== transferNumberOf(before?.target))
        checkTransferNumber(number, 'target.config.number', `the tool "${name}"`);
    }
    await checkMatchingAgents(rows, changes);
  },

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

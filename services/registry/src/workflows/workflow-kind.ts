import { invalidField, Name, type WorkflowInput, WorkflowOperations } from '#contracts';
import type { DefinitionKind } from '../definitions/definition-kind';
import { checkDefined, type Use } from '../definitions/uses';
import { loadTools } from '../tools/load-tools';
import { checkPaths } from './check-paths';
import { normaliseWorkflow, type WorkflowBody } from './normalise-workflow';

export const workflowKind: DefinitionKind<WorkflowInput, WorkflowBody> = {
  name: 'workflow',
  nameShape: Name,
  operations: WorkflowOperations,
  normalise: normaliseWorkflow,
  followedBy: 'tool',

  async link({ nodes }, _name, rows) {
    const uses = nodes.flatMap((node, index) =>
      (['tool', 'model', 'agent'] as const).flatMap((kind): Use[] => {
        const name = node[kind];
        return name ? [{ kind, name, field: `nodes[${index}].${kind}` }] : [];
      }),
    );
    // Tools are checked separately, because `end_call` exists without being saved.
    const tools = uses.filter(({ kind }) => kind === 'tool');
    const findTool = await loadTools(
      rows,
      [...new Set(tools.map(({ name }) => name))].map((name) => ({ name })),
    );
    const missing = tools.find((use) => !findTool(use));
    if (missing) throw invalidField(missing.field, `names the tool "${missing.name}", which does not exist`);
    for (const use of uses) if (use.kind !== 'tool') await checkDefined(rows, use);
    return uses;
  },

  // Only a new version is checked, so that a bundle may hold a workflow from before this check as it is.
  async checkStored(_rows, changes) {
    for (const { name, after } of changes) checkPaths(after, name);
  },

  mapCredentials: (workflow) => workflow,
};

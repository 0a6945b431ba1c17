import type { JsonObject } from '#json';
import { MissingVariable, placeholdersIn, TIMELESS } from '#placeholders';
import { hiddenValuesIn } from '#visibility';
import { definedFiles } from '../../../messages/file-ids';
import { fillArguments, INSERTS_TOO_LARGE, reserveInserts } from '../templates';
import { type NodeType, refused } from './node-type';

/** Calls a saved tool. Its arguments may hold values that are hidden from models. */
export const toolNode: NodeType = {
  async toolOf({ node, plan, payloads }) {
    const found = plan.tools.find(({ name }) => name === node.tool);
    return { tool_name: node.tool ?? node.id, tool: found && (await payloads.read(found.tool)) };
  },

  argumentsOf({ node: { arguments: template = {} }, budget, plan, scope }, tool) {
    if (!reserveInserts(budget, template, scope.full)) return refused(INSERTS_TOO_LARGE);
    const hidden = hiddenValuesIn(template, scope);
    try {
      return {
        arguments: fillArguments(template, scope.full),
        timeless_arguments: (tool?.once ?? tool?.added_once) && timelessArguments(template, scope.full),
        defined_files: definedFiles(template, plan.agentVariables),
        hiddenValues: hidden.length > 0 ? hidden : undefined,
      };
    } catch (error) {
      if (!(error instanceof MissingVariable)) throw error;
      const message = `The node needs {${error.path}}, which is not set.`;
      return refused({ code: 'missing_variable', message });
    }
  },
};

/** Gives nothing where they are the arguments themselves. */
function timelessArguments(template: JsonObject, scope: JsonObject): JsonObject | undefined {
  if (!placeholdersIn(template).some((path) => path.startsWith('system'))) return undefined;
  return fillArguments(template, { ...scope, system: { ...(scope.system as JsonObject), ...TIMELESS } });
}

import { fillText } from '#placeholders';
import { visibleToModel } from '#visibility';
import { INSERTS_TOO_LARGE, reserveInserts } from '../templates';
import { type NodeType, refused } from './node-type';

/** Sends a prompt to a model or an agent, which answers in a nested conversation. */
export const promptNode: NodeType = {
  async toolOf({ node: { id, model, agent, output_schema }, plan }) {
    const target = { type: 'workflow' as const, name: plan.workflow.name };
    const tool = {
      name: id,
      version: null,
      parameters: { type: 'object' },
      target,
      speaker: { model, agent, output_schema },
    };
    return { tool_name: id, tool };
  },

  argumentsOf({ node: { prompt = '' }, budget, scope }) {
    const visible = visibleToModel(scope);
    if (!reserveInserts(budget, prompt, visible)) return refused(INSERTS_TOO_LARGE);
    return { arguments: { prompt: fillText(prompt, visible) } };
  },
};

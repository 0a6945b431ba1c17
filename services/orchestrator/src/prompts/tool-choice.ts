import { invalidField, type Setup, type ToolChoice } from '#contracts';
import type { ModelRequest, OfferedTool } from '../providers';
import { everyOfferedName } from './offers';

export function chosenNames(choice: ToolChoice | undefined): string[] {
  if (typeof choice !== 'object') return [];
  const functions = [choice.function, ...(choice.allowed_tools?.tools.map((tool) => tool.function) ?? [])];
  return functions.flatMap((each) => each?.name ?? []);
}

/** `searchable` has those of the chosen names that the agent can find. */
export function requirePossibleChoice(
  choice: ToolChoice | undefined,
  setup: Setup,
  searchable: string[],
  clientTools: OfferedTool[] = [],
): void {
  if (choice !== 'required' && typeof choice !== 'object') return;
  const names = new Set([...everyOfferedName(setup), ...clientTools.map(({ name }) => name)]);
  if (names.size === 0) throw invalidField('tool_choice', 'asks for a call, but there are no tools.');
  if (choice === 'required') return;
  const searches = [setup, ...setup.states].some((each) => each.searches);
  const check = (name: string, field: string): void => {
    if (names.has(name) || searchable.includes(name)) return;
    const others = searches ? 'a tool that the agent can search for now, or ' : '';
    throw invalidField(`tool_choice.${field}`, `must be ${others}one of: ${[...names].join(', ')}.`);
  };
  if (!choice[choice.type] || (choice.function && choice.allowed_tools)) {
    throw invalidField('tool_choice', `must have ${choice.type} beside its type, and nothing else.`);
  }
  if (choice.function) check(choice.function.name, 'function.name');
  choice.allowed_tools?.tools.forEach((tool, index) =>
    check(tool.function.name, `allowed_tools.tools[${index}].function.name`),
  );
}

/** A choice of tools that are not on offer is ignored, as the state may have changed while the turn was queued. */
export function applyChoice(
  choice: ToolChoice | undefined,
  tools: OfferedTool[],
): Pick<ModelRequest, 'tools' | 'toolChoice'> {
  if (typeof choice !== 'object') return { tools, toolChoice: tools.length > 0 ? choice : undefined };
  const { function: forced, allowed_tools: allowed } = choice;
  if (tools.some(({ name }) => name === forced?.name) && forced)
    return { tools, toolChoice: { type: 'function', function: forced } };
  const allowedNames = new Set(allowed?.tools.map((tool) => tool.function.name));
  const chosen = tools.filter(({ name }) => allowedNames.has(name));
  return chosen.length > 0 ? { tools: chosen, toolChoice: allowed?.mode } : { tools };
}

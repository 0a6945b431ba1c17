import type { VariableScope } from '#contracts';
import { hiddenValuesAt, variableUsesOf, withMarks } from '#visibility';
import type { CallSpec } from './stored-call';

/** The call's scope, with the variables that its own tool marks. */
export function markedScopeOf({ tool, scope }: CallSpec): VariableScope {
  return tool ? withMarks(scope, variableUsesOf(tool)) : scope;
}

/** The same, with the hidden values that the tool reads from variables, and so may echo. */
export function restrictedScopeOf(spec: CallSpec): VariableScope {
  const scope = markedScopeOf(spec);
  const { read, hidden_inputs } = spec.tool ? variableUsesOf(spec.tool) : {};
  if (!read) return scope;
  // What fills the tool's own hidden inputs is sought in any case.
  const own = new Set(hidden_inputs);
  const paths = read.filter((path) => !own.has(path));
  const values = paths.length > 0 ? hiddenValuesAt(paths, scope.variables, scope) : [];
  return values.length > 0 ? { ...scope, hidden_values: [...(scope.hidden_values ?? []), ...values] } : scope;
}

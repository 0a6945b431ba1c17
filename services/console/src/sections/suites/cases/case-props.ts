import { type Library, named } from '../../../definitions/library';

/** What the form of each part of a case is given. */
export interface PartProps<Value> {
  value: Value;
  onChange: (value: Value) => void;
  /** Where the part stands in the suite, as the API's refusals name it: `cases[0].turns[1]`. */
  field: string;
  scope: CaseScope;
}

interface CaseScope {
  library: Library;
  /** Of the suite's agent and those that it hands off to. */
  states: string[];
  errorOf(field: string): string | undefined;
}

/** The API takes any name, so that a case can come before its tool. A check on a misspelt one would always pass. */
export function faultOfTool(
  { library, errorOf }: CaseScope,
  tool: string,
  field: string,
): string | undefined {
  const isMissing = tool !== '' && !named(library.tools, tool);
  return errorOf(field) ?? (isMissing ? `No tool is named ${tool}.` : undefined);
}

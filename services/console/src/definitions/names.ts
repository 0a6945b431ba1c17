export interface NameRule {
  pattern?: string;
  description?: string;
}

/** A name that a placeholder such as `{vars.name}` can hold. */
export const PLACEHOLDER_KEY: NameRule = {
  pattern: String.raw`^[\p{L}\p{M}\p{N}_$@\-]+$`,
  description: 'letters, digits, _ and -, with no spaces',
};

export function faultOfName(name: string, rule: NameRule, taken: readonly string[]): string | undefined {
  if (!new RegExp(rule.pattern ?? '.', 'u').test(name))
    return `Use ${rule.description ?? 'at least one character'}.`;
  return taken.includes(name) ? 'This name is taken.' : undefined;
}

/** `wanted`, or else `wanted_2` and so on. */
export function freeName(wanted: string, taken: readonly string[], joiner = '_'): string {
  let name = wanted;
  for (let number = 2; taken.includes(name); number++) name = `${wanted}${joiner}${number}`;
  return name;
}

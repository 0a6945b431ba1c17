import { matchesWildcard } from './wildcard';

export const TAG_PREFIX = 'tag:';

/** What a pattern is matched against. */
export interface ToolLabel {
  name: string;
  tags?: string[] | null;
}

/** `match` is a name, or `tag:` and a tag. In both, `*` stands for any text. */
export function matchesTool(match: string, { name, tags }: ToolLabel): boolean {
  if (!match.startsWith(TAG_PREFIX)) return matchesWildcard(match, name);
  return tags?.some((tag) => matchesWildcard(match, TAG_PREFIX + tag)) ?? false;
}

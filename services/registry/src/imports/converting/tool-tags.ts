import { LIMITS } from '#contracts';

const MAX_TAG_CHARS = 200;

/** An operation's tags, as a tool may have them. */
export function toolTags(given: string[], notes: string[]): string[] {
  const fitted = given.map((tag) =>
    tag
      .replace(/\p{Cc}+/gu, ' ')
      .slice(0, MAX_TAG_CHARS)
      .toWellFormed(),
  );
  if (fitted.some((tag, index) => tag !== given[index]))
    notes.push(`A tag is changed to one line of at most ${MAX_TAG_CHARS} characters.`);
  const tags = [...new Set(fitted)].filter(Boolean);
  if (tags.length > LIMITS.tagsPerTool) notes.push(`Only its first ${LIMITS.tagsPerTool} tags are kept.`);
  return tags.slice(0, LIMITS.tagsPerTool);
}

/** Text that matches this much is taken for a match without a full comparison, which would be quadratic. */
const COMPARED_LENGTH = 64;

/** The length of the longest end of `text` that could be the start of `sought`. */
export function partialMatchLength(text: string, sought: string): number {
  for (let start = Math.max(0, text.length - sought.length + 1); start < text.length; start++) {
    if (text[start] === sought[0] && sought.startsWith(text.slice(start, start + COMPARED_LENGTH)))
      return text.length - start;
  }
  return 0;
}

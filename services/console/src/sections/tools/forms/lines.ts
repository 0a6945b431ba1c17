/** The distinct lines that are not blank, or undefined where there is none. */
export function linesIn(text: string): string[] | undefined {
  const lines = new Set(text.split('\n').flatMap((line) => line.trim() || []));
  return lines.size > 0 ? [...lines] : undefined;
}

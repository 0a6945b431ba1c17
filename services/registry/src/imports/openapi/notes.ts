/** Tells the user of something that is left out or changed. */
export type Note = (sentence: string) => void;

/** For a second look at a part whose first reading is reported. */
export const unnoted: Note = () => undefined;

const MAX_LISTED = 12;

export function listOf(names: Iterable<string>): string {
  const all = [...new Set(names)];
  const others = all.length > MAX_LISTED ? ` and ${all.length - MAX_LISTED} more` : '';
  return (
    all
      .slice(0, MAX_LISTED)
      .map((name) => `"${name}"`)
      .join(', ') + others
  );
}

/** What is said once for a document, since it would bury the other notes if it were said of each tool. */
export class DocumentNotes {
  private readonly sentences = new Set<string>();
  private readonly annotations = new Set<string>();

  readonly add: Note = (sentence) => void this.sentences.add(sentence);

  /** For those of the keywords that the part has, which describe a request and do not shape it. */
  leaveOut(part: object, keywords: string[]): void {
    for (const key of Object.keys(part)) {
      if (key.startsWith('x-') && key !== 'x-nullable') this.annotations.add('x-*');
      else if (keywords.includes(key)) this.annotations.add(key);
    }
  }

  leaveOutField(name: string): void {
    this.annotations.add(name);
  }

  list(): string[] {
    const names = [...this.annotations].sort().join(', ');
    return [
      ...this.sentences,
      ...(names ? [`These fields change no request, and are left out: ${names}.`] : []),
    ];
  }
}

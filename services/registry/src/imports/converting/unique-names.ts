const TRUNCATED_BY = 8;

/** Keeps the letters, digits, "_" and "-" that every model provider and placeholder accepts. */
export function plainName(text: string): string {
  const words = text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .split(/[^A-Za-z0-9_-]+/);
  return words.filter(Boolean).join('_');
}

/** Hands out each name once, by numbering repeats. */
export class UniqueNames {
  private readonly taken = new Set<string>();

  constructor(private readonly maxLength: number) {}

  /** Takes the first of the candidates that is free, or else the last with a number. */
  take(...candidates: string[]): string {
    let name = candidates
      .map((candidate) => candidate.slice(0, this.maxLength))
      .find((candidate) => !this.taken.has(candidate));
    for (let number = 2; name === undefined || this.taken.has(name); number++) {
      name = `${candidates.at(-1)!.slice(0, this.maxLength - TRUNCATED_BY)}_${number}`;
    }
    this.taken.add(name);
    return name;
  }
}

/** The strictest comes first. A hyphen before a digit is kept, as it may be a sign. */
const FOLDS: ((text: string) => string)[] = [
  (text) => text.trim().toLowerCase(),
  (text) =>
    text
      .trim()
      .toLowerCase()
      .replace(/(?<=\p{L})(?:[ _.-](?=\p{L})|[ _](?=\p{N}))/gu, ''),
];

/** Finds the names that a text spells in another case, or with its words joined in another way. */
export class Spellings {
  private readonly indexes: Map<string, string[]>[];

  constructor(names: Iterable<string>) {
    const distinct = [...new Set(names)];
    this.indexes = FOLDS.map((fold) => {
      const index = new Map<string, string[]>();
      for (const name of distinct) {
        const alike = index.get(fold(name));
        if (alike) alike.push(name);
        else index.set(fold(name), [name]);
      }
      return index;
    });
  }

  meantBy(text: string): string[] {
    return FOLDS.map((fold, at) => this.indexes[at]?.get(fold(text))).find(Boolean) ?? [];
  }
}

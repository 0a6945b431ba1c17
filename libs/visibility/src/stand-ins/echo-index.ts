import type { Steps } from '#json';
import { encodedForms } from '#placeholders';
import { isEcho, MIN_CHARS_ANYWHERE, minCharsOf } from '../call-result/echoes';
import type { SearchBudget } from './search-budget';

const SHORT_PREFIX_CHARS = 2;
const CHARS_PER_STEP = 65_536;

interface Echo {
  start: number;
  /** As it stands there, which may be encoded. */
  form: string;
  text: string;
}

/** Finds the echoes of many texts in one pass, by the rules that mask them for a model. */
export class EchoIndex {
  private readonly textsByForm = new Map<string, string>();
  private readonly lengthsByPrefix = new Map<string, number[]>();

  constructor(private readonly budget: SearchBudget) {}

  add(text: string): void {
    if (text.trim().length < minCharsOf(text)) return;
    for (const form of encodedForms(text.trim())) {
      this.textsByForm.set(form, text.trim());
      const prefix = form.slice(
        0,
        form.length < MIN_CHARS_ANYWHERE ? SHORT_PREFIX_CHARS : MIN_CHARS_ANYWHERE,
      );
      const lengths = this.lengthsByPrefix.get(prefix) ?? [];
      if (lengths.includes(form.length)) continue;
      this.lengthsByPrefix.set(
        prefix,
        [...lengths, form.length].sort((a, b) => b - a),
      );
    }
  }

  /** From the left, and the longest of those that start together. None overlap. */
  *find(haystack: string): Steps<Echo[]> {
    const found: Echo[] = [];
    for (let start = 0; start < haystack.length && this.textsByForm.size > 0; start++) {
      if (start % CHARS_PER_STEP === CHARS_PER_STEP - 1 || this.budget.isPauseDue()) yield;
      const echo =
        this.at(haystack, start, MIN_CHARS_ANYWHERE) ?? this.at(haystack, start, SHORT_PREFIX_CHARS);
      if (!echo) continue;
      found.push(echo);
      start += echo.form.length - 1;
    }
    return found;
  }

  private at(haystack: string, start: number, prefixChars: number): Echo | undefined {
    for (const length of this.lengthsByPrefix.get(haystack.slice(start, start + prefixChars)) ?? []) {
      const form = haystack.slice(start, start + length);
      this.budget.spend(form.length);
      const text = this.textsByForm.get(form);
      if (text !== undefined && isEcho(haystack, start, start + form.length)) return { start, form, text };
    }
    return undefined;
  }
}

import { LIMITS, ToolbusError } from '#contracts';
import { isJsonObject, type Json, type JsonObject, mapValues, ownValue, textOf } from '#json';
import { valueAt } from './paths';
import { isLazyConstant, PLACEHOLDERS, solePlaceholder } from './placeholder';

export class MissingVariable extends Error {
  constructor(readonly path: string) {
    super(`{${path}} is not set.`);
    this.name = 'MissingVariable';
  }
}

/** Bounds what placeholders insert, since a template can repeat a large value. Fillings may share one. */
export class InsertBudget {
  private fieldsLeft: number = LIMITS.fieldsPerRequest;

  constructor(private left: number = LIMITS.insertsBytes) {}

  /** Throws `too_large` once the budget is used up. */
  spend(text: string): void {
    this.left -= Buffer.byteLength(text);
    if (this.left >= 0) return;
    const detail = `Placeholders may insert ${LIMITS.insertsBytes} bytes at once. Name fewer or smaller values.`;
    throw new ToolbusError('too_large', detail);
  }

  /** For a value that is written out member by member, as in a form. Throws `too_large` past the limit. */
  spendFields(count: number): void {
    this.fieldsLeft -= count;
    if (this.fieldsLeft >= 0) return;
    const detail = `A form, URL and headers may hold ${LIMITS.fieldsPerRequest} items and members together. Send fewer, or send them as JSON.`;
    throw new ToolbusError('too_large', detail);
  }
}

/** One pass: what is inserted is not scanned again. Where `textAt` gives nothing, the placeholder stays. */
export function fillWith(
  template: string,
  textAt: (path: string) => string | undefined,
  budget = new InsertBudget(),
): string {
  if (!template.includes('{')) return template;
  return template.replace(PLACEHOLDERS, (written, path: string) => {
    const text = textAt(path);
    if (text === undefined) return written;
    budget.spend(text);
    return text;
  });
}

/** For prompts and templates: a placeholder that matches nothing stays as written. */
export function fillText(template: string, scope: JsonObject, budget?: InsertBudget): string {
  const textAt = (path: string): string | undefined => {
    const value = valueAt(scope, path);
    return value === undefined ? undefined : textOf(value);
  };
  return fillWith(template, textAt, budget);
}

/** For targets: an unset path under one of the scope's roots throws MissingVariable. Other braces stay. */
export function fillStrictText(
  template: string,
  scope: JsonObject,
  encode: (text: string, path: string) => string = (text) => text,
  budget?: InsertBudget,
): string {
  const textAt = (path: string): string | undefined => {
    const value = requiredValueAt(scope, path);
    return value === undefined ? undefined : encode(textOf(value), path);
  };
  return fillWith(template, textAt, budget);
}

/** Fills every string as `fillStrictText` does. One that is exactly a placeholder takes the value's type. */
export function fillStrictJson(template: Json, scope: JsonObject, budget = new InsertBudget()): Json {
  if (isLazyConstant(template)) return template;
  if (Array.isArray(template)) return template.map((item) => fillStrictJson(item, scope, budget));
  if (isJsonObject(template)) return mapValues(template, (value) => fillStrictJson(value, scope, budget));
  if (typeof template !== 'string') return template;
  const path = solePlaceholder(template);
  if (path === undefined) return fillStrictText(template, scope, undefined, budget);
  const value = requiredValueAt(scope, path);
  if (value === undefined) return template;
  budget.spend(textOf(value));
  return value;
}

function requiredValueAt(scope: JsonObject, path: string): Json | undefined {
  const value = valueAt(scope, path);
  if (value !== undefined) return value;
  const [root = ''] = path.split(/[.[]/, 1);
  if (ownValue(scope, root) !== undefined) throw new MissingVariable(path);
  return undefined;
}

import type { Model, Setup } from '#contracts';
import { isJsonObject, type Json, type JsonObject, mapValues } from '#json';
import { fillText, type InsertBudget, placeholdersIn } from '#placeholders';
import { type OfferedTool, wireNames } from '../providers';
import { everyOfferedName, stateIn } from './offers';

// Not after a character of an address, as in desk@example.com.
const MENTION = /(?<![\p{L}\p{N}_.+@-])@([\w.-]+)/gu;

export function systemPrompt(
  setup: Setup,
  { provider }: Model,
  stateName: string | null,
  scope: JsonObject,
  budget: InsertBudget,
): string {
  const template = [setup.agent?.prompt, stateIn(setup, stateName)?.prompt].filter(Boolean).join('\n\n');
  // Mentions come first, so that an "@" in a variable's value is never read as one.
  return fillText(template.includes('@') ? nameTools(template, setup, provider) : template, scope, budget);
}

function nameTools(template: string, setup: Setup, provider: Model['provider']): string {
  const names = wireNames(provider, [...everyOfferedName(setup)]);
  // Only these lengths are looked up, so that a long run of dashes costs no more than other text.
  const lengths = [...new Set([...names.keys()].map((name) => name.length))].sort((a, b) => b - a);
  return template.replace(MENTION, (mention, word: string) => {
    // A name may hold "." and "-", but at its end they are more often punctuation.
    let shortest = word.length;
    while (shortest > 0 && '.-'.includes(word.charAt(shortest - 1))) shortest--;
    for (const length of lengths) {
      const known = length >= shortest && length <= word.length && names.get(word.slice(0, length));
      if (known) return known + word.slice(length);
    }
    return mention;
  });
}

const hasPlaceholders = new WeakMap<JsonObject, boolean>();

/** A tool with the variables in its description, and in those of its parameters, filled in. */
export function describedTool(
  { name, description, parameters, examples }: OfferedTool,
  scope: JsonObject,
  budget: InsertBudget,
): OfferedTool {
  const fill = (schema: Json, key?: string): Json => {
    if (typeof schema === 'string') return key === 'description' ? fillText(schema, scope, budget) : schema;
    if (Array.isArray(schema)) return schema.map((item) => fill(item));
    return isJsonObject(schema) ? mapValues(schema, fill) : schema;
  };
  if (!hasPlaceholders.has(parameters))
    hasPlaceholders.set(parameters, placeholdersIn(parameters).length > 0);
  return {
    name,
    description: description && fillText(description, scope, budget),
    parameters: hasPlaceholders.get(parameters) ? (fill(parameters) as JsonObject) : parameters,
    examples,
  };
}

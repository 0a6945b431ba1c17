import { createHash } from 'node:crypto';
import { PORTABLE_TOOL_NAME, type ProviderName } from '#contracts';

const PORTABLE_CALL_ID = /^[\w-]{1,40}$/;

export function digestOf(text: string, length: number): string {
  return createHash('sha256').update(text).digest('hex').slice(0, length);
}

export function wireCallId(id: string): string {
  return PORTABLE_CALL_ID.test(id) ? id : digestOf(id, 24);
}

function aliasOf(name: string, attempt: number): string {
  const readable = name.replace(/[^\w-]/g, '_').replace(/^(?![A-Za-z_])/, '_');
  return `${readable.slice(0, 56)}_${digestOf(`${attempt} ${name}`, 6)}`;
}

/**
 * An alias for each name that does not match `allowed`. It ends in a digest of the name, so it stays the same
 * while other names come and go, unless one of them is that very alias.
 */
export function aliasesOf(names: string[], allowed: RegExp): Map<string, string> {
  const aliases = new Map<string, string>();
  const taken = new Set(names);
  for (const name of [...taken].filter((other) => !allowed.test(other)).sort()) {
    let alias = aliasOf(name, 0);
    for (let attempt = 1; taken.has(alias); attempt++) alias = aliasOf(name, attempt);
    taken.add(alias);
    aliases.set(name, alias);
  }
  return aliases;
}

/** The name that the model knows each tool by. */
export function wireNames(provider: ProviderName, names: string[]): Map<string, string> {
  const aliases = provider === 'scripted' ? undefined : aliasesOf(names, PORTABLE_TOOL_NAME);
  return new Map(names.map((name) => [name, aliases?.get(name) ?? name]));
}

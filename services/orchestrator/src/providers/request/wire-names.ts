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
 * The name that the model knows each tool by. An alias ends in a digest of the name, so it stays the same
 * while other tools come and go, unless one of them takes that very name.
 */
export function wireNames(provider: ProviderName, names: string[]): Map<string, string> {
  const needsAlias = (name: string): boolean => provider !== 'scripted' && !PORTABLE_TOOL_NAME.test(name);
  const wire = new Map(names.map((name) => [name, name]));
  const taken = new Set(names);
  for (const name of [...wire.keys()].filter(needsAlias).sort()) {
    let alias = aliasOf(name, 0);
    for (let attempt = 1; taken.has(alias); attempt++) alias = aliasOf(name, attempt);
    taken.add(alias);
    wire.set(name, alias);
  }
  return wire;
}

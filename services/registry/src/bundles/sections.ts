import type { AnyKind } from '../kinds';

export function sectionOf(kind: AnyKind): string {
  return `${kind.name.replace(' ', '_')}s`;
}

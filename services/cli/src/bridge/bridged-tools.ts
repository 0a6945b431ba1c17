import { hash } from 'node:crypto';
import { LIMITS, matchesWildcard, type ToolInput } from '#contracts';
import { isJsonObject, type Json } from '#json';
import { mcpToolFault, mcpToolFields, mcpToolTags } from '#mcp';
import { CommandError } from '../client/command-error';

const MAX_NAME_CHARS = 128;
const MAX_PREFIX_CHARS = 64;
const NAME_CHARACTERS = /^[A-Za-z0-9_.-]*$/;
const PATTERN_OPTIONS = ['include', 'exclude', 'approval'] as const;

export type ToolOptions = { prefix?: string } & Partial<Record<(typeof PATTERN_OPTIONS)[number], string[]>>;

export interface BridgedTool {
  name: string;
  /** Its name on the server. */
  listedName: string;
  definition: ToolInput;
  /** What its definition lacks. */
  notes: string[];
}

export interface Listing {
  tools: BridgedTool[];
  /** Why each other tool that was chosen cannot be served. */
  skipped: string[];
  /** The options whose pattern fits no tool, as they were typed. */
  unmatched: string[];
}

/** Marks the tools that a bridge to this server has saved. */
export function ownerTagOf(serverName = 'mcp'): string {
  return `bridge:${serverName
    .replace(/\p{Cc}/gu, '')
    .slice(0, MAX_NAME_CHARS)
    .toWellFormed()}`;
}

export function checkPrefix(prefix = ''): void {
  if (NAME_CHARACTERS.test(prefix) && prefix.length <= MAX_PREFIX_CHARS) return;
  const rule = `at most ${MAX_PREFIX_CHARS} of letters, digits, "_", "-" and "."`;
  throw new CommandError('invalid_request', `--prefix must be ${rule}.`);
}

export function bridgedTools(listed: Json[], ownerTag: string, options: ToolOptions): Listing {
  const { prefix = '', include = ['*'], exclude = [], approval = [] } = options;
  const tools = new Map<string, BridgedTool>();
  const skipped: string[] = [];
  const allLabels: string[] = [];
  for (const [index, entry] of listed.entries()) {
    const tool = isJsonObject(entry) ? entry : {};
    const listedName = typeof tool.name === 'string' ? tool.name : `tools[${index}]`;
    const ownName = plainName(listedName, MAX_NAME_CHARS - prefix.length);
    const name = prefix + ownName;
    const tags = mcpToolTags(tool);
    const labels = [listedName, name, ...tags.map((tag) => `tag:${tag}`)];
    allLabels.push(...labels);
    if (!matchesAny(include, labels) || matchesAny(exclude, labels)) continue;
    const fault = mcpToolFault(tool) ?? (tools.has(name) ? 'An earlier tool has its name.' : undefined);
    if (fault) {
      skipped.push(`${listedName} is left out. ${fault}`);
      continue;
    }
    const notes: string[] = [];
    const definition: ToolInput = {
      ...mcpToolFields(tool, notes),
      tags: [...new Set([ownerTag, ...tags])].slice(0, LIMITS.tagsPerTool),
      target: { type: 'worker', function: ownName },
      ...(matchesAny(approval, labels) && { approval: true }),
    };
    tools.set(name, { name, listedName, definition, notes });
  }
  const unmatched = PATTERN_OPTIONS.flatMap((option) =>
    (options[option] ?? [])
      .filter((pattern) => !matchesAny([pattern], allLabels))
      .map((pattern) => `--${option} ${pattern}`),
  );
  return { tools: [...tools.values()], skipped, unmatched };
}

function matchesAny(patterns: string[], labels: string[]): boolean {
  return patterns.some((pattern) => labels.some((label) => matchesWildcard(pattern, label)));
}

/** Where letters are lost, a hash keeps two names apart, whatever their order in the list. */
function plainName(listedName: string, maxChars: number): string {
  const plain = listedName.replace(/[^A-Za-z0-9_.-]+/g, '_');
  if (/^[ -~]+$/.test(listedName) && plain.length <= maxChars && /[^.]/.test(plain)) return plain;
  const mark = `_${hash('sha256', listedName).slice(0, 8)}`;
  return plain.slice(0, maxChars - mark.length) + mark;
}

import type { AgentTarget, EffectiveTool, Inputs, VariableUses, ToolLabel, WorkflowTarget } from '#contracts';
import { visibleParameters } from '#schema';
import { mergeUses, variableUsesOf } from '#visibility';
import { withOverrides } from '../agents/overrides';
import { withPatterns } from '../agents/pattern-overrides';
import { entryFor, patternsFor, reachOf, type ToolScope } from '../agents/tool-scope';
import type { FindTool, ToolReference } from '../tools/load-tools';
import { distinctScopesOf, type IndexSource } from './index-source';
import { weighWords } from './tool-words';
import { type Document, WordIndex } from './word-index';

/** What V8 needs for a tool's entry with its name, and for a text apart from its characters. */
const TOOL_BYTES = 400;
const TEXT_BYTES = 32;

/** A new object stands for each version, so it can be the key of what is cached about that. */
export interface IndexedTool extends ToolLabel {
  /** Its place in the scores. */
  number: number;
  uses?: VariableUses;
  /** Only where it is a workflow or an agent. */
  target?: WorkflowTarget | AgentTarget;
}

export type Analysis = Omit<IndexedTool, 'number'> & { document: Document };

/** Tools and their scores, each at the tool's number. It stays true while the index changes and reuses numbers. */
export interface Scored {
  tools: (IndexedTool | undefined)[];
  scores: Float32Array;
}

/** The tools that an agent reaches in any state, by the words that its model may see. */
export class ToolIndex {
  readonly scopes: [ToolScope, ...ToolScope[]];
  /** The tenant's revision that it holds. */
  revision = -1;
  /** Every name that was read, those of the tools that proved out of reach included. */
  readonly known = new Set<string>();

  private readonly byName = new Map<string, IndexedTool>();
  private readonly byNumber: (IndexedTool | undefined)[] = [];
  private readonly freeNumbers: number[] = [];
  private readonly words = new WordIndex();

  constructor(source: IndexSource) {
    this.scopes = distinctScopesOf(source);
  }

  get bytes(): number {
    let bytes = (this.known.size + 1) * TOOL_BYTES + this.words.bytes;
    for (const { tags, uses } of this.byName.values())
      for (const text of [...(tags ?? []), ...(uses?.read ?? [])]) bytes += TEXT_BYTES + text.length;
    return bytes;
  }

  /** The patterns and names that together match all that it can hold. */
  get matches(): string[] {
    const all = this.scopes.flatMap(({ named, patterns }) => [
      ...named.map(({ entry }) => entry.name),
      ...patterns.map(({ pattern }) => pattern.match),
    ]);
    return [...new Set(all)];
  }

  /** The versions of a tool that the scopes use. */
  referencesTo(name: string): ToolReference[] {
    const versions = new Set(this.scopes.map((scope) => entryFor(scope, name)?.entry.version));
    return [...versions].map((version) => ({ name, version }));
  }

  scopeOf(state: string | undefined): ToolScope {
    return this.scopes.find((scope) => scope.state === state) ?? this.scopes[0];
  }

  find(name: string): IndexedTool | undefined {
    return this.byName.get(name);
  }

  /** The slow part of adding a tool. It changes nothing, so searches may run in between. */
  analyse(name: string, findTool: FindTool): Analysis | undefined {
    const tags = findTool({ name })?.tags;
    const [general, ...states] = this.scopes;
    const differs = (scope: ToolScope): boolean => {
      const entry = entryFor(scope, name);
      if (entry) return entry !== entryFor(general, name) || scope.statePatterns.length > 0;
      return patternsFor(scope.statePatterns, { name, tags }).length > 0;
    };
    const forms = [general, ...states.filter(differs)].flatMap(
      (scope) => formIn(scope, name, findTool) ?? [],
    );
    const [first] = forms;
    if (!first) return undefined;
    const uses = mergeUses(forms.map(variableUsesOf));
    const parameters = visibleParameters(first.parameters, hiddenInAny(forms));
    return {
      name,
      tags,
      uses: uses.read && uses,
      target: first.target?.type === 'workflow' || first.target?.type === 'agent' ? first.target : undefined,
      document: weighWords({ ...first, parameters }),
    };
  }

  /** `analysed` are those of the names that are within reach. */
  replace(names: string[], analysed: Analysis[]): IndexedTool[] {
    this.remove(names);
    for (const name of names) this.known.add(name);
    return analysed.map(({ document, ...fields }) => {
      const tool = { ...fields, number: this.freeNumbers.pop() ?? this.byNumber.length };
      this.byName.set(tool.name, tool);
      this.byNumber[tool.number] = tool;
      this.words.add(tool.number, document);
      return tool;
    });
  }

  remove(names: string[]): void {
    const numbers = names.flatMap((name) => this.byName.get(name)?.number ?? []);
    this.words.remove(numbers);
    for (const number of numbers) this.byNumber[number] = undefined;
    this.freeNumbers.push(...numbers);
    for (const name of names) {
      this.known.delete(name);
      this.byName.delete(name);
    }
  }

  /** What its tools do with variables themselves, and the workflows and agents that they run. */
  variableUses(): { uses: VariableUses; targets: (WorkflowTarget | AgentTarget)[] } {
    const tools = [...this.byName.values()];
    return {
      uses: mergeUses(tools.flatMap(({ uses }) => uses ?? [])),
      targets: tools.flatMap(({ target }) => target ?? []).sort((a, b) => a.name.localeCompare(b.name)),
    };
  }

  /** With `only`, it scores as if it held no tools but those with these names. */
  scoreWords(words: Map<string, number>, only?: Set<string>): Scored {
    const tools = this.byNumber.slice();
    const isCounted = new Uint8Array(tools.length);
    for (let number = 0; number < tools.length; number++) {
      const tool = tools[number];
      if (tool && (!only || only.has(tool.name))) isCounted[number] = 1;
    }
    return { tools, scores: this.words.score(words, isCounted) };
  }
}

/** The tool with a scope's overrides. Checking them costs too much for every tool, so it waits until one is found. */
function formIn(scope: ToolScope, name: string, findTool: FindTool): EffectiveTool | undefined {
  const { name: _, version, ...overrides } = entryFor(scope, name)?.entry ?? { name };
  const tool = findTool({ name, version });
  return tool && reachOf(scope, tool) && withOverrides(withPatterns(tool, scope.patterns), overrides);
}

/** All states share one index, so it has no word of a parameter that any of them hides. */
function hiddenInAny(forms: EffectiveTool[]): Inputs {
  const inputs = forms.flatMap(({ inputs = {} }) => Object.entries(inputs));
  return Object.fromEntries(inputs.filter(([, { visible }]) => visible === false));
}

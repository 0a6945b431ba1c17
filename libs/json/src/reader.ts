import type { Json, JsonObject } from './json-value';
import { ObjectBuilder } from './objects';
import { type Steps, TOKENS_PER_STEP } from './steps';
import type { Tokenizer } from './tokenizer';

type Container = Json[] | ObjectBuilder;

interface ReadOptions {
  /** Filled in place of a new outermost array or object. */
  root?: Container;
  /** Leaves integer keys where JavaScript puts them, which spares a proxy for each such object. */
  ignoresOrder?: boolean;
  /** Called as an array or object opens. It may skip the tokens and give a value that stands for them. */
  substitute?(): Json[] | JsonObject | undefined;
}

/** Builds the next value from its tokens. Unlike JSON.parse it keeps key order and digits, and it can pause. */
export function* readValue(tokens: Tokenizer, options: ReadOptions = {}): Steps<Json> {
  const reader = new Reader(tokens, options);
  for (;;) {
    const value = reader.advance();
    if (value !== undefined) return value;
    yield;
  }
}

class Reader {
  private container?: Container;
  private key = '';
  /** The containers around the current one, and the key that each is waiting to fill. */
  private readonly outerContainers: (Container | undefined)[] = [];
  private readonly outerKeys: string[] = [];

  constructor(
    private readonly tokens: Tokenizer,
    private readonly options: ReadOptions,
  ) {}

  /** Does one step, and gives the value once it is complete. */
  advance(): Json | undefined {
    for (let count = 0; count < TOKENS_PER_STEP; count++) {
      const value = this.readToken();
      if (value === undefined) continue;
      const { container } = this;
      if (!container) return value;
      if (Array.isArray(container)) container.push(value);
      else container.set(this.key, value);
    }
    return undefined;
  }

  /** Gives the value that the next token completes, if any. */
  private readToken(): Json | undefined {
    const token = this.tokens.next();
    if (token === 'array' || token === 'object') return this.open(token);
    if (token === 'close') return this.close();
    if (token !== 'key') return this.tokens.scalar();
    this.key = this.tokens.string();
    return undefined;
  }

  private open(token: 'array' | 'object'): Json | undefined {
    const root = this.container ? undefined : this.options.root;
    const substitute = root ? undefined : this.options.substitute?.();
    if (substitute) return substitute;
    this.outerContainers.push(this.container);
    this.outerKeys.push(this.key);
    this.container = root ?? (token === 'array' ? [] : new ObjectBuilder());
    return undefined;
  }

  private close(): Json {
    const closed = this.container as Container;
    this.container = this.outerContainers.pop();
    this.key = this.outerKeys.pop() as string;
    // A copy has no spare capacity, which is 128 bytes in an array of one item.
    if (Array.isArray(closed)) return closed.slice();
    return this.options.ignoresOrder ? closed.object : closed.build();
  }
}

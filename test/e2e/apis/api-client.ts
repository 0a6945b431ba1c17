import { type TestToolbus, until } from '#testing';

export type Headers = Record<string, string>;

/** For a refusal, `body` is the problem. */
export interface ApiReply {
  status: number;
  body: any;
}

/** One way into Toolbus, in the terms of the REST API. `input` holds the path's, query's and body's values. */
export interface ApiClient {
  send(operation: string, input: object, headers: Headers): Promise<ApiReply>;
  /** Resolves once the stream is open or refused. */
  stream(operation: string, input: object, headers: Headers): Promise<Events>;
  close(): Promise<void> | void;
}

export type OpenClient = (toolbus: TestToolbus) => Promise<ApiClient> | ApiClient;

export class Events {
  readonly seen: { id?: number; name: string; data: any }[] = [];
  ended = false;
  problem?: any;

  end(problem?: any): void {
    this.problem ??= problem;
    this.ended = true;
  }

  async through(name: string) {
    await until(name, () => this.ended || this.seen.some((event) => event.name === name));
    expect(this.seen.map((event) => event.name)).toContain(name);
    return this.seen;
  }

  async all() {
    await until('the stream to end', () => this.ended);
    return this.seen;
  }
}

export const bearer = (key: string): Headers => ({ authorization: `Bearer ${key}` });

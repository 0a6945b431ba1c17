import type { Conditions, Transport } from '../http/transport';

/** One kind of thing that is saved by name. */
export class Saved<Input, Output> {
  constructor(
    protected readonly transport: Transport,
    private readonly path: string,
  ) {}

  save(name: string, body: Input): Promise<Output> {
    return this.transport.json({ method: 'PUT', path: this.pathOf(name), body });
  }

  list(): AsyncGenerator<Output> {
    return this.transport.pages(this.path);
  }

  delete(name: string): Promise<void> {
    return this.transport.json({ method: 'DELETE', path: this.pathOf(name) });
  }

  protected pathOf(name: string): string {
    return `${this.path}/${encodeURIComponent(name)}`;
  }
}

/** A definition as it was read can be saved again. */
export class Definitions<Input, Output> extends Saved<Input | Output, Output> {
  override save(name: string, body: Input | Output, conditions?: Conditions): Promise<Output> {
    return this.transport.json({ ...conditions, method: 'PUT', path: this.pathOf(name), body });
  }

  override delete(name: string, conditions?: Conditions): Promise<void> {
    return this.transport.json({ ...conditions, method: 'DELETE', path: this.pathOf(name) });
  }

  /** Saves an earlier version again, with its stored credentials. */
  restore(name: string, version: number, conditions?: Conditions): Promise<Output> {
    const path = `${this.pathOf(name)}/versions/${version}/restore`;
    return this.transport.json({ ...conditions, method: 'POST', path });
  }

  get(name: string, version?: number): Promise<Output> {
    const path = this.pathOf(name) + (version === undefined ? '' : `/versions/${version}`);
    return this.transport.json({ method: 'GET', path });
  }

  versions(name: string): AsyncGenerator<Output> {
    return this.transport.pages(`${this.pathOf(name)}/versions`);
  }
}

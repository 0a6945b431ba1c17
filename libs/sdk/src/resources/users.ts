import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection, TenantLimits, User, UserDefaults } from '#contracts';
import type { RequestOptions, Transport } from '../http/transport';

const DEFAULTS_PATH = '/v1/user-defaults';
const ERASURE_POLL_MS = 500;

export class Users {
  constructor(private readonly transport: Transport) {}

  list(filter: { prefix?: string } = {}): AsyncGenerator<User> {
    return this.transport.pages('/v1/users', filter);
  }

  get(id: string): Promise<User> {
    return this.transport.json({ method: 'GET', path: pathOf(id) });
  }

  save(id: string, body: { limits: TenantLimits }): Promise<User> {
    return this.transport.json({ method: 'PUT', path: pathOf(id), body });
  }

  /** Cancels and erases all that is theirs, and resolves once it is gone. */
  async delete(id: string, { signal }: Pick<RequestOptions, 'signal'> = {}): Promise<void> {
    // Only a 202, which says that the erasure goes on, has a body.
    if (!(await this.transport.json({ method: 'DELETE', path: pathOf(id), signal }))) return;
    while ((await this.get(id)).erasing) await sleep(ERASURE_POLL_MS, undefined, { signal });
  }

  getDefaults(): Promise<UserDefaults> {
    return this.transport.json({ method: 'GET', path: DEFAULTS_PATH });
  }

  saveDefaults(body: UserDefaults): Promise<UserDefaults> {
    return this.transport.json({ method: 'PUT', path: DEFAULTS_PATH, body });
  }
}

/** Each user's accounts, by the name of the connector. */
export class Connections {
  constructor(private readonly transport: Transport) {}

  list(user: string): AsyncGenerator<Connection> {
    return this.transport.pages(`${pathOf(user)}/connections`);
  }

  /** Stores tokens that you already have. */
  save(
    user: string,
    name: string,
    body: { access_token: string; refresh_token?: string; expires_in?: number },
  ): Promise<Connection> {
    return this.transport.json({ method: 'PUT', path: connectionPathOf(user, name), body });
  }

  /** Where the user consents. */
  link(user: string, name: string): Promise<{ url: string; expires_at: string }> {
    return this.transport.json({ method: 'POST', path: `${connectionPathOf(user, name)}/link` });
  }

  /** Says that it was this user who came back to the connector's `return_url` with that `confirmation`. */
  confirm(user: string, name: string, confirmation: string): Promise<Connection> {
    const path = `${connectionPathOf(user, name)}/confirm`;
    return this.transport.json({ method: 'POST', path, body: { confirmation } });
  }

  delete(user: string, name: string): Promise<void> {
    return this.transport.json({ method: 'DELETE', path: connectionPathOf(user, name) });
  }
}

function pathOf(user: string): string {
  return `/v1/users/${encodeURIComponent(user)}`;
}

function connectionPathOf(user: string, name: string): string {
  return `${pathOf(user)}/connections/${encodeURIComponent(name)}`;
}

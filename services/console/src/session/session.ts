import { createContext, use } from 'react';
import type { Account, KeyRestrictions, Scope } from '#contracts';
import { api } from '../api/client';
import { hasCode } from '../api/problems';
import { keepKey } from './key-store';

export type Session = { holder: 'tenant'; account: Account } | { holder: 'operator' };

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  return use(SessionContext)!;
}

/** Only for a tenant's pages. */
export function useAccount(): Account {
  const session = useSession();
  if (session.holder !== 'tenant') throw new Error("The operator's key has no account.");
  return session.account;
}

export function useCan(scope: Scope): boolean {
  const session = useSession();
  return session.holder === 'tenant' && session.account.scopes.includes(scope);
}

/** What a key's `tools`, `agents` and `user` leave open to it, besides its own work and definitions. */
export interface Reach {
  /** Models, secrets, keys, usage and all else that is the whole tenant's. */
  wholeTenant: boolean;
  workflows: boolean;
  /** The only user for whom it acts. */
  user?: string;
}

export function useReach(): Reach {
  const session = useSession();
  const { tools, agents, user }: KeyRestrictions = session.holder === 'tenant' ? session.account : {};
  const hasLists = (tools ?? agents) !== undefined;
  return { wholeTenant: !hasLists && user === undefined, workflows: !hasLists, user };
}

/** Finds out whose key it is. Every tenant's key starts with `tb_`, though the operator's may too. */
export async function identify(key: string, signal?: AbortSignal): Promise<Session> {
  if (key.startsWith('tb_')) {
    try {
      return { holder: 'tenant', account: await api.get<Account>('/v1/account', { key, signal }) };
    } catch (error) {
      if (!hasCode(error, 'forbidden')) throw error;
    }
  }
  await api.get('/v1/tenants', { key, signal, query: { limit: 1 } });
  return { holder: 'operator' };
}

/** Rejects, with what to tell the user, unless the key works. */
export async function signIn(pasted: string): Promise<void> {
  const key = pasted.trim().replace(/^Bearer +/i, '');
  if (!key) throw new Error('Enter a key.');
  if (!/^[ -~]+$/.test(key)) throw new Error('This holds characters that no key has. Copy the key again.');
  await identify(key).catch((error: unknown) => {
    if (hasCode(error, 'unauthenticated')) throw new Error('This key is wrong, or has been revoked.');
    if (hasCode(error, 'forbidden')) throw new Error("This is a browser's token. Use an API key.");
    throw error;
  });
  keepKey(key);
}

import { hash, timingSafeEqual } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Config } from '#config';
import { Authenticate, type Caller, hasCode, type Operation, ToolbusError } from '#contracts';
import { ANONYMOUS } from '../memory/memory-budgets';
import { poll } from '../waiting/wait';
import type { Client } from './api-request';
import { reasonToClose } from './limited-keys';
import { ServiceClient } from './service-client';

interface Identity {
  keySha256: string;
  /** Absent for the operator. */
  caller: Caller | undefined;
}

/** Nothing is cached, so a revoked key or a changed limit holds from the next request on. */
@Injectable()
export class Authenticator {
  private readonly operatorDigest: Buffer;

  constructor(
    private readonly services: ServiceClient,
    private readonly config: Config,
  ) {
    this.operatorDigest = sha256(config.adminKey);
  }

  async authenticate(key: string | undefined, signal: AbortSignal): Promise<Identity> {
    if (!key) throw new ToolbusError('unauthenticated', 'Send a key as "Authorization: Bearer <key>".');
    const digest = sha256(key);
    const keySha256 = digest.toString('hex');
    if (timingSafeEqual(digest, this.operatorDigest)) return { keySha256, caller: undefined };
    return {
      keySha256,
      caller: await this.services.request(Authenticate, { key_sha256: keySha256 }, signal),
    };
  }

  /** Whose memory budget a request body counts against, for a transport that must know before it reads it. */
  async budgetHolderOf(key: string | undefined, signal: AbortSignal): Promise<string> {
    try {
      return holderNameOf((await this.authenticate(key, signal)).caller);
    } catch (error) {
      if (hasCode(error, 'unauthenticated')) return ANONYMOUS;
      throw error;
    }
  }

  /** Reports when the key is revoked or expires, until the returned function is called. */
  watch({ keySha256, signal }: Client, onInvalid: (reason: ToolbusError) => void): () => void {
    if (keySha256 === undefined) return () => undefined;
    const timer = setInterval(() => {
      poll(() => this.services.request(Authenticate, { key_sha256: keySha256 }, signal, 0)).catch(
        (error: unknown) => {
          if (hasCode(error, 'unauthenticated')) onInvalid(error);
        },
      );
    }, this.config.sweepMs);
    return () => clearInterval(timer);
  }
}

export function holderNameOf(caller: Caller | undefined): string {
  return caller?.tenant_id ?? 'operator';
}

function sha256(key: string): Buffer {
  return hash('sha256', key, 'buffer');
}

/** `caller` is absent for the operator. */
export function assertPermitted(operation: Operation, caller: Caller | undefined): void {
  const reason = reasonToForbid(operation, caller);
  if (reason) throw new ToolbusError('forbidden', reason);
}

function reasonToForbid(operation: Operation, caller: Caller | undefined): string | undefined {
  const { id, access, browser } = operation;
  if (access === 'operator') return caller && `${id} needs the operator's key.`;
  if (!caller) return `${id} needs a tenant's key, not the operator's. POST /v1/tenants gives one.`;
  if (caller.conversation_id) return browser ? undefined : `A browser's token cannot use ${id}.`;
  if (access.some((scope) => caller.scopes.includes(scope))) return reasonToClose(operation, caller);
  return `${id} needs a key with the scope ${access.map((scope) => `"${scope}"`).join(' or ')}.`;
}

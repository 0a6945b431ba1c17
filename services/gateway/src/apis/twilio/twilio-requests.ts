import { createHmac, timingSafeEqual } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { LRUCache } from 'lru-cache';
import { Config } from '#config';
import { hasCode, Id, invalidField, isOutage, Name, ToolbusError } from '#contracts';
import { resultWithin } from '#runtime';
import { contractChecker } from '#schema';
import type { RequestBody } from '../../memory/memory-budgets';
import { unlessUnavailable } from '../../waiting/wait';
import { headerOf } from '../http/read-request';
import { type PhoneCall, type ResolvedLine, socketUrlOf } from './phone-call';
import { PhoneConversations } from './phone-conversations';

const FORM_BYTES = 64 * 1024;
/** A call in progress hears nothing while its line is looked up. Until it is answered, it hears ringing. */
const KNOWN_LINE_LOOKUP_MS = 1000;
const UNKNOWN_LINE_LOOKUP_MS = 4000;
/** Twilio's default limit on the length of a call. */
const LONGEST_CALL_MS = 4 * 60 * 60_000;
const KNOWN_LINES = 1000;
const CALL_SID = /^CA[0-9a-f]{32}$/i;

export interface TwilioRoute {
  Params: { tenant: string; line: string; sid?: string; failures?: string };
  Body: RequestBody | undefined;
}
export type TwilioRequest = FastifyRequest<TwilioRoute>;

/** Twilio sends no key. Its signature, made with the line's token, stands in for one. */
@Injectable()
export class TwilioRequests {
  /** Lets a call in progress reconnect, or be told goodbye, while the registry cannot be reached. */
  private readonly knownLines = new LRUCache<string, ResolvedLine>({
    max: KNOWN_LINES,
    ttl: LONGEST_CALL_MS,
  });

  constructor(
    private readonly config: Config,
    private readonly conversations: PhoneConversations,
  ) {}

  async verify(request: TwilioRequest): Promise<{ call: PhoneCall; form: URLSearchParams }> {
    const { params } = request;
    const body = request.body?.take() ?? new Uint8Array();
    if (body.length > FORM_BYTES)
      throw new ToolbusError('too_large', `The form must be at most ${FORM_BYTES} bytes.`);
    const form = new URLSearchParams(Buffer.from(body).toString());
    const resolved = await this.find(params);
    if (!resolved || !this.isSigned(request, form, resolved)) {
      // The same for an unknown line, so that line names cannot be probed.
      throw new ToolbusError(
        'forbidden',
        "X-Twilio-Signature fits no phone line here. Check the line's auth_token, and give Twilio its exact voice_url.",
      );
    }
    const sid = params.sid ?? form.get('CallSid') ?? '';
    if (!CALL_SID.test(sid) || (form.get('CallSid') ?? sid) !== sid) {
      throw invalidField('CallSid', "must be Twilio's id for this call");
    }
    return { call: { ...resolved, sid }, form };
  }

  private async find({ tenant, line, sid }: TwilioRoute['Params']): Promise<ResolvedLine | undefined> {
    if (contractChecker(Id)(tenant).length > 0 || contractChecker(Name)(line).length > 0) return undefined;
    const tenantId = tenant.toLowerCase();
    const key = `${tenantId} ${line}`;
    const resolving = this.conversations.resolve(tenantId, line).then(
      (resolved) => {
        this.knownLines.set(key, resolved);
        return resolved;
      },
      (error: unknown) => {
        if (!isOutage(error)) this.knownLines.delete(key);
        throw error;
      },
    );
    try {
      return await (sid === undefined ? resolving : promptly(resolving, this.knownLines.get(key)));
    } catch (error) {
      if (hasCode(error, 'not_found')) return undefined;
      throw error;
    }
  }

  private isSigned(request: TwilioRequest, form: URLSearchParams, { line }: ResolvedLine): boolean {
    const { publicUrl } = this.config;
    if (!publicUrl || !request.url.startsWith('/')) return false;
    const url = (request.ws ? socketUrlOf(publicUrl) : publicUrl) + request.url;
    return isSignedWith(line.auth_token, { url, form, signature: headerOf(request, 'x-twilio-signature') });
  }
}

async function promptly(resolving: Promise<ResolvedLine>, known?: ResolvedLine): Promise<ResolvedLine> {
  const timeoutMs = known ? KNOWN_LINE_LOOKUP_MS : UNKNOWN_LINE_LOOKUP_MS;
  const resolved = (await resultWithin(timeoutMs, unlessUnavailable(resolving))) ?? known;
  if (!resolved) throw new ToolbusError('unavailable', 'The phone line could not be looked up in time.');
  return resolved;
}

interface SignedRequest {
  /** As Twilio knows it, which behind a proxy is not where the request arrived. */
  url: string;
  form: URLSearchParams;
  signature: string | undefined;
}

function isSignedWith(authToken: string, { url, form, signature = '' }: SignedRequest): boolean {
  const fields = [...form].sort(([a, x], [b, y]) => compare(a, b) || compare(x, y));
  const signedFields = fields.flat().join('');
  const given = Buffer.from(signature);
  return spellingsOf(url).some((spelling) => {
    const digest = createHmac('sha1', authToken).update(spelling + signedFields);
    const expected = Buffer.from(digest.digest('base64'));
    return expected.length === given.length && timingSafeEqual(expected, given);
  });
}

/** Twilio signs some requests with the port and others without it. */
function spellingsOf(url: string): string[] {
  const { protocol, hostname, port, pathname, search } = new URL(url);
  const usualPort = protocol.endsWith('s:') ? 443 : 80;
  return [hostname, `${hostname}:${port || usualPort}`].map(
    (host) => `${protocol}//${host}${pathname}${search}`,
  );
}

function compare(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

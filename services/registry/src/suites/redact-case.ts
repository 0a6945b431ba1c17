// A call's result is redacted only of the secrets that it was sent. Another tool may show them, or a user paste one.
import type { CaseResult, CaseTurn, Content, ExpectedCall, InputPart, SuiteCase } from '#contracts';
import { editJson, entriesOf, type Json, jsonEquals, type JsonEditor, objectOf, runAtOnce } from '#json';
import { REDACTED, redactor } from '#placeholders';
import { NO_USER, type SealedTokens } from '../connections/connection-rows';
import type { Tokens } from '../connections/oauth/oauth-client';
import type { Sealed } from '../secrets/keyring';
import { SEALED } from '../secrets/sealed-tables';
import type { Vault } from '../secrets/vault';
import type { TenantRows } from '../storage/transactions';

/** A shorter secret of some other tool occurs in a conversation by chance. */
const MIN_CHARS = 8;
const MAX_SEALED_BYTES = 65_536;

/** A key or a browser's token, a callback's token, a secret that signs webhooks, and the token of a link to connect an account. */
const ISSUED_TOKENS =
  /tb(?:t|_[0-9a-f]{8})_[\w-]{43}|tbcb_[0-9a-f]{64}|whsec_[A-Za-z0-9+/]{43}=|(?<=(?:\/|%2F)connect(?:\\?\/|%2F))[\w-]{43}/g;

const SECRET_NAMES = `SELECT name FROM secrets WHERE tenant_id = $1 AND octet_length(sealed) <= ${MAX_SEALED_BYTES}`;
const CONNECTIONS =
  'SELECT * FROM connections WHERE tenant_id = $1 AND user_id = ANY ($2) AND sealed IS NOT NULL';

type Redact = <T extends Json | undefined>(value: T) => T;

const tokenEditor: JsonEditor = {
  child: () => tokenEditor,
  key: (key) => key.replace(ISSUED_TOKENS, REDACTED),
  string: (text) => text.replace(ISSUED_TOKENS, REDACTED),
};

/** The tenant's secrets, and the tokens of the connections that this user's calls can use. */
export async function readCredentials(rows: TenantRows, vault: Vault, user = NO_USER): Promise<string[]> {
  const { manager, tenant_id } = rows;
  const names = await manager.query<{ name: string }[]>(SECRET_NAMES, [tenant_id]);
  const secrets = await vault.read(
    rows,
    names.map(({ name }) => name),
  );
  const connections = await manager.query<(SealedTokens & Sealed)[]>(CONNECTIONS, [
    tenant_id,
    [user, NO_USER],
  ]);
  const tokens = connections.flatMap((row) => {
    const { access_token, refresh_token = '' } = JSON.parse(
      SEALED.connections.open(vault.keyring, row),
    ) as Tokens;
    return [access_token, refresh_token];
  });
  return [...new Set([...secrets.values(), ...tokens])].filter(({ length }) => length >= MIN_CHARS);
}

/** Redacts what was said, sent and answered in a recorded case, and leaves its names alone. */
export async function redactCase(recorded: SuiteCase, credentials: string[]): Promise<SuiteCase> {
  const secrets = redactor(credentials);
  const whole = recorded as unknown as Json;
  // Most cases hold none, which one search of the whole shows.
  const holdsSecrets = (await secrets.jsonAsync(whole)) !== whole;
  const redact: Redact = (value) =>
    (value === undefined
      ? value
      : runAtOnce(editJson(holdsSecrets ? secrets.json(value) : value, tokenEditor))) as typeof value;
  return {
    ...recorded,
    ...redacted(recorded, ['variables'], redact),
    turns: recorded.turns?.map((turn) => redactTurn(turn, redact)),
    ...(recorded.results && { results: recorded.results.map((result) => redactResult(result, redact)) }),
  };
}

function redactTurn(turn: CaseTurn, redact: Redact): CaseTurn {
  const { messages, expect } = turn;
  return {
    ...redactMessage(turn, redact),
    ...redacted(turn, ['input', 'variables', 'output_schema'], redact),
    ...(messages && { messages: messages.map((message) => redactMessage(message, redact)) }),
    ...(expect?.calls && {
      expect: { calls: expect.calls.map((call) => withoutRedactedArguments(call, redact)) },
    }),
  };
}

function redactMessage<M extends { content?: Content; parts?: InputPart[] }>(message: M, redact: Redact): M {
  const parts = message.parts?.map((part) => ({ ...part, ...redacted(part, ['text', 'name'], redact) }));
  return { ...message, ...redacted(message, ['content'], redact), ...(parts && { parts }) };
}

function redactResult(result: CaseResult, redact: Redact): CaseResult {
  const { error } = result;
  return {
    ...withoutRedactedArguments(result, redact),
    ...redacted(result, ['output'], redact),
    ...(typeof error === 'object' && {
      error: { ...error, ...redacted(error, ['message', 'body'], redact) },
    }),
  };
}

/** No replay could match such an argument. */
function withoutRedactedArguments<Call extends ExpectedCall>(call: Call, redact: Redact): Call {
  if (!call.arguments) return call;
  const kept = entriesOf(call.arguments).filter((entry) => jsonEquals(redact<Json>(entry), entry));
  return { ...call, arguments: objectOf(kept) };
}

/** Those of the fields that are given. */
function redacted<T extends object>(holder: T, fields: (keyof T)[], redact: Redact): Partial<T> {
  const given = fields.filter((field) => holder[field] !== undefined);
  return Object.fromEntries(given.map((field) => [field, redact(holder[field] as Json)])) as Partial<T>;
}

import type { ReplyOf, RevealSecrets } from '#contracts';
import { MissingVariable } from '#placeholders';
import { credentialsIn } from '#visibility';
import { scopeOf } from '../admission/final-arguments';
import { markedScopeOf } from '../calls/restricted-scope';
import type { StoredCall } from '../calls/stored-call';
import { targetOf } from '../targets/targets';
import { basicSecrets } from '../targets/webhook/webhook';

const TOKEN_PREFIX = 'connections.';

type Values = Record<string, string>;
type SecretScope = { secrets: Values; connections: Values };

/** What to redact from a call's result: the secrets, tokens and credentials of any of its attempts. */
export function concealedValuesOf(
  call: StoredCall,
  { secrets, connections = {}, earlier = [] }: ReplyOf<typeof RevealSecrets>,
): string[] {
  const revealed = [{ secrets, connections }, ...earlier.map(scopeOfSnapshot)].flatMap((scope) => [
    ...Object.values(scope.secrets),
    ...Object.values(scope.connections),
    ...basicSecretsOf(call, scope),
  ]);
  return [...revealed, ...credentialsIn(call.spec.scope.variables, markedScopeOf(call.spec))];
}

function scopeOfSnapshot(values: Values): SecretScope {
  const entries = Object.entries(values);
  const tokens = entries.filter(([name]) => name.startsWith(TOKEN_PREFIX));
  return {
    secrets: Object.fromEntries(entries.filter(([name]) => !name.startsWith(TOKEN_PREFIX))),
    connections: Object.fromEntries(tokens.map(([name, token]) => [name.slice(TOKEN_PREFIX.length), token])),
  };
}

function basicSecretsOf(call: StoredCall, scope: SecretScope): string[] {
  const target = targetOf(call);
  if (!('basic_auth' in target)) return [];
  try {
    return basicSecrets(target, { ...scopeOf(call.spec), input: call.spec.arguments, ...scope });
  } catch (error) {
    // A secret or a connection that was deleted while the job ran must not cost its result.
    if (error instanceof MissingVariable) return [];
    throw error;
  }
}

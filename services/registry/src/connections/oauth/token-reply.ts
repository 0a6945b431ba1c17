import { retryAfterMs } from '#egress';
import type { Preset, TokenPair } from '../../connectors/presets';
import { errorCodeIn, OAuthError } from './oauth-error';
import { asFields, fieldsOf, isSuccess, type ServiceReply, textIn, textsIn } from './service-requests';

/** How GitHub, Slack and Microsoft say that the user must consent again. They hold without a preset too. */
const ENDING_ERRORS = [
  'bad_refresh_token',
  'invalid_refresh_token',
  'interaction_required',
  'consent_required',
];
const MAX_LIFETIME_SECONDS = 2 ** 31 - 1;

interface StandardReply extends TokenPair {
  token_type: 'bearer';
  expires_in?: number;
  scope?: string;
}

/**
 * Reads what a token endpoint answered, or throws its error. An unfit optional field is dropped rather than
 * refused, because the old refresh token may be spent by now. So is an ID token, which nothing here uses.
 */
export function readTokenReply(reply: ServiceReply, preset?: Preset): StandardReply {
  const body = fieldsOf(reply);
  const nested = preset?.tokensAt ? asFields(body[preset.tokensAt]) : undefined;
  const fields = nested?.access_token ? nested : body;
  const access_token = textIn(fields.access_token);
  if (!isSuccess(reply) || !access_token) throw refusalOf(reply, errorCodeIn(body.error), preset);

  const seconds = typeof fields.expires_in === 'string' ? Number(fields.expires_in) : fields.expires_in;
  return {
    access_token,
    token_type: 'bearer',
    refresh_token: textIn(fields.refresh_token),
    // Some services write 0 for a token that never expires.
    expires_in:
      typeof seconds === 'number' && seconds > 0 ? Math.min(seconds, MAX_LIFETIME_SECONDS) : undefined,
    scope: textIn(fields.scope) ?? textsIn(fields.scope)?.join(' '),
  };
}

function refusalOf(reply: ServiceReply, code: string | undefined, preset?: Preset): OAuthError {
  const { status, headers } = reply;
  const detail = code ? ` with ${code}` : isSuccess(reply) ? ' without an access token' : '';
  const isEnding = [...ENDING_ERRORS, ...(preset?.endingErrors ?? [])].includes(code ?? '');
  // A service that is failing or overloaded proves nothing about a grant.
  const isVerdict = status < 500 && status !== 429;
  return new OAuthError(
    `The token endpoint answered ${status}${detail}`,
    !isVerdict ? undefined : isEnding ? 'invalid_grant' : code,
    retryAfterMs(headers['retry-after']),
  );
}

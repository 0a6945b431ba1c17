// An endpoint often echoes only a part of a secret: the path of a URL, the value of a cookie, a user name.

/** Shorter parts occur by chance. APIs that take a key as the user name ask for a filler such as "x" as the password. */
export const MIN_SECRET_CHARS = 4;
const MIN_PART_CHARS = 8;
const MIN_WORDLIKE_TOKEN_CHARS = 16;
/** The length of a named secret. A longer one is sought only whole, which bounds the search. */
const MAX_SPLIT_CHARS = 16_384;

const SEPARATORS = /[\s;,=&?/"'#]/;
const URL_PARTS = /^https?:\/\/([^/?#]*)([^?#]*)([^#]*)/i;
const WITH_SCHEME = /^([a-z-]+) +(\S+)$/i;
const PAIR_VALUE = /=("?)([^\s;,&"=][^\s;,&"]*)\1/g;

/** The secret, and each part of it that is a secret by itself. */
export function echoesOf(secret: string): string[] {
  // HTTP trims a header's value.
  const whole = secret.trim();
  const parts = SEPARATORS.test(whole) && whole.length <= MAX_SPLIT_CHARS ? partsOf(whole) : [];
  return [secret, whole, ...parts].filter((echo) => echo !== '');
}

/** What is secret in `user:password`. Without a colon, the whole is the user name. */
export function basicAuthSecrets(userAndPassword: string): string[] {
  const [user = '', ...rest] = userAndPassword.trim().split(':');
  const password = rest.join(':');
  const isUserTheKey = password.length < MIN_SECRET_CHARS || (isTokenLike(user) && !isTokenLike(password));
  const token = Buffer.from(`${user}:${password}`).toString('base64');
  return [token, password, isUserTheKey ? user : ''].filter((text) => text.length >= MIN_SECRET_CHARS);
}

function partsOf(secret: string): string[] {
  const [, host, path = '', query = ''] = URL_PARTS.exec(secret) ?? [];
  const parts = host === undefined ? credentialsIn(secret) : urlPartsOf(host, path, query);
  const values = [...secret.matchAll(PAIR_VALUE)].map((pair) => pair[2] as string);
  const isOnePair = host === undefined && values.length === 1;
  const minValueChars = isOnePair ? MIN_SECRET_CHARS : MIN_PART_CHARS;
  parts.push(...values.filter(({ length }) => length >= minValueChars));
  return parts.flatMap((part) => [part, percentDecoded(part)]);
}

function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function urlPartsOf(host: string, path: string, query: string): string[] {
  const pieces = [...host.split(/[.:@]/), ...path.split('/')].filter(isTokenLike);
  return [...pieces, ...[path, path + query].filter(({ length }) => length >= MIN_PART_CHARS)];
}

function credentialsIn(secret: string): string[] {
  const [, scheme = '', credential = ''] = WITH_SCHEME.exec(secret) ?? [];
  const decoded = /^basic$/i.test(scheme) ? Buffer.from(credential, 'base64').toString() : '';
  const isCredential = /^(bearer|basic|token)$/i.test(scheme) || credential.length >= MIN_PART_CHARS;
  return [
    ...(isCredential ? [credential] : []),
    ...(decoded.includes(':') ? basicAuthSecrets(decoded) : []),
    ...secret.split(SEPARATORS).filter(isTokenLike),
  ];
}

/** Words such as "customers" and "api" are in secret URLs too, and must stay readable in replies. */
function isTokenLike(text: string): boolean {
  if (text.length >= MIN_WORDLIKE_TOKEN_CHARS) return /[a-z]/i.test(text);
  return text.length >= MIN_PART_CHARS && /\d/.test(text) && /[a-z]/i.test(text);
}

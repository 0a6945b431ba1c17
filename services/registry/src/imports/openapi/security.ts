import { invalidField, type OpenApiSettings, type WebhookTarget } from '#contracts';
import { type Json, type JsonObject, ownValue } from '#json';
import { choicesOf } from '../../definitions/field-checks';
import { hasHeader, mergeHeaders } from '../../tools/targets/headers';
import { Unsupported } from '../converting/source';
import { type ApiDocument, objectIn, textIn } from './api-document';
import { asList, respelled, respelledWord } from './spelling';

/** What an operation's requests carry whatever the arguments are. */
export interface Credentials extends Pick<WebhookTarget, 'api_key' | 'basic_auth'> {
  headers: Record<string, string>;
  /** Templates by name, as are `cookies`. */
  query: Map<string, string>;
  cookies: Map<string, string>;
}

function schemesOf({ root }: ApiDocument): JsonObject {
  return objectIn(root.securityDefinitions ?? objectIn(root.components).securitySchemes);
}

const SCHEME_FIELDS = [
  ...['type', 'name', 'in', 'scheme', 'description', 'bearerFormat', 'flows', 'openIdConnectUrl'],
  ...['flow', 'authorizationUrl', 'tokenUrl', 'scopes'],
];
const SCHEME_TYPES = ['apiKey', 'http', 'basic', 'oauth2', 'openIdConnect', 'mutualTLS'];
const KEY_PLACES = ['header', 'query', 'cookie'];

function readScheme(document: ApiDocument, name: string): JsonObject {
  const [where, note] = [`the security scheme "${name}"`, document.notes.add];
  const scheme = respelled(document.object(ownValue(schemesOf(document), name)), SCHEME_FIELDS, where, note);
  if (scheme.type) scheme.type = respelledWord(scheme.type, SCHEME_TYPES, where, note);
  if (scheme.in) scheme.in = respelledWord(scheme.in, KEY_PLACES, where, note);
  return scheme;
}

export function checkSchemesExist(document: ApiDocument, { security = {} }: OpenApiSettings): void {
  const schemes = schemesOf(document);
  const unknown = Object.keys(security).find((name) => !Object.hasOwn(schemes, name));
  if (unknown === undefined) return;
  const known = choicesOf(Object.keys(schemes).slice(0, 20));
  throw invalidField(`security.${unknown}`, `is not a security scheme of the document, which has: ${known}`);
}

/** Meets the first of the operation's alternatives that the settings can. A document never names a credential. */
export function credentialsFor(
  document: ApiDocument,
  requirement: Json | undefined,
  settings: OpenApiSettings,
): Credentials {
  const { api_key, headers = {}, security = {} } = settings;
  const credentials: Credentials = { api_key, headers, query: new Map(), cookies: new Map() };
  const schemeOf = (name: string): JsonObject => readScheme(document, name);
  const isMet = (name: string): boolean => {
    const header = headerOf(schemeOf(name));
    if (Object.hasOwn(security, name) || hasHeader(headers, header)) return true;
    return api_key !== undefined && header.toLowerCase() === 'authorization' && !isBasic(schemeOf(name));
  };

  const alternatives = asList(requirement, 'security', document.notes.add).map((each) =>
    typeof each === 'string' ? [each] : Object.keys(objectIn(each)),
  );
  const met = alternatives.find((names) => names.length > 0 && names.every(isMet));
  if (!met && alternatives.length > 0 && alternatives.every((names) => names.length > 0)) {
    const wanted = alternatives.map((names) => names.map((name) => `security.${name}`).join(' and '));
    const connector = alternatives.flat().some((name) => isOAuth(schemeOf(name)))
      ? ' to a {connections.NAME} that names a connector,'
      : '';
    throw new Unsupported(
      `It needs credentials. Set ${wanted.join(', or ')} to a {secrets.NAME},${connector} or to null to send none.`,
    );
  }
  for (const name of met ?? []) {
    const value = ownValue(security, name);
    if (value) apply(credentials, schemeOf(name), value);
  }
  return credentials;
}

function headerOf(scheme: JsonObject): string {
  if (scheme.type !== 'apiKey') return 'Authorization';
  return scheme.in === 'header' ? String(scheme.name) : '';
}

function isBasic({ type, scheme }: JsonObject): boolean {
  return type === 'basic' || textIn(scheme)?.toLowerCase() === 'basic';
}

function isOAuth({ type }: JsonObject): boolean {
  return type === 'oauth2' || type === 'openIdConnect';
}

function apply(credentials: Credentials, scheme: JsonObject, value: string): void {
  const header = headerOf(scheme);
  if (header.toLowerCase() === 'authorization') credentials.api_key = credentials.basic_auth = undefined;
  if (scheme.type === 'apiKey') {
    if (!textIn(scheme.name) || !KEY_PLACES.includes(scheme.in as string))
      throw new Unsupported('Its API key has no `name`, or is not in a header, the query or a cookie.');
    if (header) credentials.headers = mergeHeaders(credentials.headers, { [header]: value });
    else credentials[scheme.in === 'cookie' ? 'cookies' : 'query'].set(String(scheme.name), value);
  } else if (isBasic(scheme)) credentials.basic_auth = value;
  else if (isOAuth(scheme) || textIn(scheme.scheme)?.toLowerCase() === 'bearer') {
    credentials.api_key = value;
  } else throw new Unsupported(`Toolbus cannot authenticate by ${String(scheme.scheme ?? scheme.type)}.`);
}

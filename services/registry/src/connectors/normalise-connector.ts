import { type Connector, type ConnectorInput, invalidField, SERVICE_URL_FIELDS } from '#contracts';
import { placeholdersIn } from '#placeholders';
import type { BodyOf } from '../definitions/definition-kind';
import { checkHttpUrl, checkNoSecrets } from '../definitions/field-checks';

export type ConnectorBody = BodyOf<Connector>;

const ONE_SECRET = /^\{secrets\.[\w-]+\}$/;
const FILLED_PATH = /^(secrets|connections|vars|input|system|callback)[.[]/;
/** RFC 6749, appendix A.4. */
const SCOPE = /^[\x21\x23-\x5b\x5d-\x7e]+$/;
const OWN_PARAMS = new Set([
  'client_id',
  'client_secret',
  'code_challenge',
  'code_challenge_method',
  'redirect_uri',
  'request',
  'request_uri',
  'response_mode',
  'response_type',
  'state',
]);

export function normaliseConnector(input: ConnectorInput): ConnectorBody {
  const {
    name,
    version,
    created_at,
    created_by,
    redirect_uri,
    grant = 'authorization_code',
    ...fields
  } = input;
  const { client_secret, ...settings } = fields;
  for (const [field, value] of Object.entries(settings)) checkNoSecrets(value, field);
  checkUrls(fields);
  if (fields.type === 'key') {
    const { type, return_url, ...others } = fields;
    refuseAny({ ...others, grant: grant === 'authorization_code' ? undefined : grant }, 'the type "key"');
    return fields;
  }
  const connector = { ...fields, grant };
  checkServer(connector);
  checkClient(connector);
  checkConsent(connector);
  return connector;
}

function refuseAny(fields: object, what: string): void {
  const [field] = Object.entries(fields).find(([, value]) => value !== undefined) ?? [];
  if (field) throw invalidField(field, `has no use with ${what}; leave it out`);
}

function checkUrls(connector: ConnectorBody): void {
  for (const field of [...SERVICE_URL_FIELDS, 'return_url'] as const) {
    const text = connector[field];
    if (text === undefined) continue;
    const url = checkHttpUrl(text, field);
    if (url.hash && field !== 'return_url') throw invalidField(field, 'must not have a fragment');
    if (url.search && field === 'issuer') throw invalidField(field, 'must not have a query');
  }
}

function checkServer({ preset, issuer, resource, authorization_url, token_url, grant }: ConnectorBody): void {
  if (preset) return;
  if (!(issuer ?? resource ?? token_url ?? authorization_url)) {
    throw invalidField(
      'issuer',
      'is required, unless you give a preset, a resource, or authorization_url and token_url',
    );
  }
  if (authorization_url && !token_url) throw invalidField('token_url', 'is required with authorization_url');
  if (token_url && !authorization_url && grant === 'authorization_code')
    throw invalidField('authorization_url', 'is required with token_url');
}

function checkClient({ client_id, client_secret, resource, token_url, preset, grant }: ConnectorBody): void {
  if (client_id === undefined) {
    if (resource && !token_url && !preset && client_secret === undefined) return;
    throw invalidField(
      'client_id',
      'is required. Toolbus registers its own client only with a resource whose URLs it discovers',
    );
  }
  if (/[^ -~]/.test(client_id)) throw invalidField('client_id', 'must be one line of printable ASCII');
  if (client_secret === undefined) {
    if (grant === 'client_credentials')
      throw invalidField('client_secret', 'is required by client_credentials');
  } else if (
    !ONE_SECRET.test(client_secret) &&
    placeholdersIn(client_secret).some((path) => FILLED_PATH.test(path))
  ) {
    throw invalidField('client_secret', 'must be the secret itself, or one {secrets.NAME}');
  }
}

function checkConsent({ scopes = [], authorization_params, return_url, grant }: ConnectorBody): void {
  const unfit = scopes.findIndex((scope) => !SCOPE.test(scope));
  if (unfit >= 0)
    throw invalidField(`scopes[${unfit}]`, 'must be one scope, in ASCII, without spaces or quotes');
  if (grant === 'client_credentials')
    refuseAny({ authorization_params, return_url }, 'client_credentials, where no user consents');
  const own = Object.keys(authorization_params ?? {}).find((param) => OWN_PARAMS.has(param));
  if (own) throw invalidField(`authorization_params.${own}`, 'is for Toolbus to set; leave it out');
}

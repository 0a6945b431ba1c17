import { invalidField, type OpenApiSettings } from '#contracts';
import { placeholdersIn } from '#placeholders';
import { isLiteral, mapCredentialFields, type ReplaceCredential } from '../../definitions/credentials';
import { checkHeaderValue, checkHttpUrl, checkPlaceholders } from '../../definitions/field-checks';
import { checkHeaders, hasHeader } from '../../tools/targets/headers';
import { checkUrlTemplate } from '../../tools/targets/url-template';
import type { Source } from '../converting/source';

/** Settings are stored and shown as they are, and many tools share one credential. */
const refuseLiteral: ReplaceCredential = ({ field, value }) => {
  checkHeaderValue(value, field);
  checkPlaceholders(value, field);
  if (!isLiteral(value)) return value;
  throw invalidField(
    field,
    'must name a secret: PUT /v1/secrets/NAME, and then write {secrets.NAME} here. A {connections.NAME} works too',
  );
};

export function checkSettings({ type, settings }: Source): void {
  const { api_key, headers = {} } = settings;
  checkHeaders(headers, 'headers');
  mapCredentialFields({ api_key, headers }, { field: '', slot: '' }, refuseLiteral);
  if (api_key !== undefined && hasHeader(headers, 'authorization')) {
    throw invalidField('api_key', 'becomes the Authorization header, which headers also sets; keep one');
  }
  if (type === 'mcp') checkUrlTemplate(settings.url, 'url');
  else checkOpenApiSettings(settings);
}

function checkOpenApiSettings({
  url,
  base_url,
  document_headers = {},
  security = {},
}: OpenApiSettings): void {
  if (url !== undefined) {
    checkHttpUrl(url, 'url');
    if (placeholdersIn(url).length > 0)
      throw invalidField('url', 'cannot hold a placeholder; use document_headers');
  }
  if (base_url !== undefined) {
    checkUrlTemplate(base_url, 'base_url');
    if (/[?#]/.test(base_url)) throw invalidField('base_url', 'cannot have a query or a fragment');
  }
  checkHeaders(document_headers, 'document_headers');
  mapCredentialFields({ headers: document_headers }, { field: 'document_', slot: '' }, refuseLiteral);
  for (const [scheme, value] of Object.entries(security)) {
    if (value !== null) refuseLiteral({ field: `security.${scheme}`, slot: '', value });
  }
}

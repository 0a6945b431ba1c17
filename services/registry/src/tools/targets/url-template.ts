import { invalidField } from '#contracts';
import { originOfUrl } from '#placeholders';
import { checkHttpUrl } from '../../definitions/field-checks';

const LEADING_SECRET = /^\{secrets\.[^{}]+\}/;
const PORT_SECRET = /:\{secrets\.[^{}]+\}/;
const SETTING = /\{(?:vars|secrets|system)\.[^{}]+\}/g;

export function checkUrlTemplate(template: string, field: string): void {
  const { forbidden } = originOfUrl(template);
  if (forbidden?.startsWith('connections.')) {
    throw invalidField(
      field,
      `cannot let {${forbidden}} choose the server, since a user may choose their own token; put it in api_key, a header, the path or the query`,
    );
  }
  if (forbidden) {
    throw invalidField(
      field,
      `cannot let {${forbidden}} choose the server; only a subdomain may vary, as in https://{vars.region}.example.com`,
    );
  }
  checkHttpUrl(
    template.replace(LEADING_SECRET, 'https://host').replace(PORT_SECRET, ':1').replace(SETTING, 'x'),
    field,
  );
}

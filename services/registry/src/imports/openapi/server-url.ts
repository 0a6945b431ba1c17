import type { OpenApiSettings } from '#contracts';
import { type Json, type JsonObject, ownValue, textOf } from '#json';
import { Unsupported } from '../converting/source';
import { type ApiDocument, objectIn, textIn } from './api-document';
import { asList, respelled } from './spelling';
import { swaggerServers } from './swagger-2';

/**
 * What an operation's path is added to. It never holds a placeholder that the document wrote.
 *
 * @param holders The operation and its path item.
 */
export function serverUrl(document: ApiDocument, holders: JsonObject[], settings: OpenApiSettings): string {
  if (settings.base_url !== undefined) return settings.base_url.replace(/\/+$/, '');
  const note = document.notes.add;
  const [first, ...others] = serversOf(document, holders);
  const { url, variables } =
    typeof first === 'string'
      ? ({ url: first } as JsonObject)
      : respelled(objectIn(first), ['url', 'description', 'variables'], 'a server', note);
  const filled = (textIn(url) ?? '/').replace(/\{([^{}]*)\}/g, (written, name: string) =>
    textOf(objectIn(ownValue(objectIn(variables), name)).default ?? written),
  );
  const server = /[{}]/.test(filled) ? null : URL.parse(filled, settings.url);
  if (server?.protocol !== 'http:' && server?.protocol !== 'https:') {
    throw new Unsupported(`The document gives no whole address for its server ("${filled}"). Set base_url.`);
  }
  const base = server.origin + server.pathname.replace(/\/+$/, '');
  if (others.length > 0 || filled !== (url ?? filled))
    note(`Calls go to ${base}, the first server that the document offers. For another, set base_url.`);
  if (server.search || server.username || server.password)
    note(`The query and the credentials in the address of the server ${base} are left out.`);
  return base;
}

/** Either version's way is read in both, as documents mix them. */
function serversOf({ root, notes }: ApiDocument, holders: JsonObject[]): Json[] {
  const listed = [...holders, root]
    .map(({ servers }) => asList(servers, 'servers', notes.add))
    .find((servers) => servers.length > 0);
  const prefersHost = root.openapi === undefined && root.host !== undefined;
  return listed && !prefersHost ? listed : swaggerServers(root, holders[0]!);
}

import type { IncomingMessage, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import type { Interaction, InteractionResults, default as Provider } from 'oidc-provider';

export const INTERACTION_PATH = '/interaction/';

const LOGIN_FORM = '<label>Account <input name="account" required></label> <button>Sign in</button>';
const CONSENT_FORM =
  '<button name="decision" value="allow">Allow</button> <button name="decision" value="deny">Deny</button>';

/** oidc-provider's own pages load a font from the internet. */
const page = (title: string, content: string): string =>
  `<!doctype html><html lang="en"><title>${title}</title><link rel="icon" href="data:,">` +
  `<main><h1>${title}</h1>${content}</main></html>`;

export function errorPage(error: object): string {
  const escaped = JSON.stringify(error).replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  return page('The provider refused', `<pre>${escaped}</pre>`);
}

/** Shows the login or the consent page, or takes its form. Any account can sign in, with no password. */
export async function serveInteraction(
  provider: Provider,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const interaction = await provider.interactionDetails(request, response);
  const isLogin = interaction.prompt.name === 'login';
  if (request.method !== 'POST') {
    const [title, fields] = isLogin ? ['Sign in', LOGIN_FORM] : ['Allow access?', CONSENT_FORM];
    response.setHeader('content-type', 'text/html; charset=utf-8');
    return void response.end(page(title, `<form method="post">${fields}</form>`));
  }
  const form = new URLSearchParams(await text(request));
  let result: InteractionResults = { error: 'access_denied', error_description: 'The user said no.' };
  if (isLogin) result = { login: { accountId: form.get('account')! } };
  else if (form.get('decision') === 'allow')
    result = { consent: { grantId: await grantAll(provider, interaction) } };
  await provider.interactionFinished(request, response, result);
}

function grantAll(provider: Provider, { session, params, prompt }: Interaction): Promise<string> {
  const grant = new provider.Grant({ accountId: session!.accountId, clientId: params.client_id as string });
  const { missingOIDCScope = [], missingResourceScopes = {} } = prompt.details as {
    missingOIDCScope?: string[];
    missingResourceScopes?: Record<string, string[]>;
  };
  grant.addOIDCScope(missingOIDCScope.join(' '));
  for (const [resource, scopes] of Object.entries(missingResourceScopes)) {
    grant.addResourceScope(resource, scopes.join(' '));
  }
  return grant.save();
}

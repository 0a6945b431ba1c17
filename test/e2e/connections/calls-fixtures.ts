import { type Client, type EndpointAnswer, fakeEndpoint, oidcProvider } from '#testing';
import type { useToolbus } from '../agents/stage';

type Stage = Awaited<ReturnType<ReturnType<typeof useToolbus>>>;

export const ANN = { user: 'ann' };
export const BOB = { user: 'bob' };
export const MAIL_TOKEN = '{connections.mail}';

export function connect(api: Client, user: string, access_token: string, connector = 'mail') {
  return api.put(`/v1/users/${user}/connections/${connector}`, { access_token });
}

/** Saves a webhook tool that sends the user's token for `mail`. */
export async function mailTool(t: Stage, name: string, fields: any = {}, answer?: EndpointAnswer) {
  const hook = await t.using(fakeEndpoint(answer));
  const target = { type: 'webhook', url: hook.url, api_key: MAIL_TOKEN, ...fields.target };
  await t.api.put(`/v1/tools/${name}`, { ...fields, target });
  return hook;
}

/** Makes `mail` a connector to a real OpenID provider. */
export async function mailProvider(t: Stage) {
  const provider = await t.using(oidcProvider());
  const { redirect_uri } = await t.api.put('/v1/connectors/mail', provider.connector());
  provider.connector(redirect_uri);
  return provider;
}

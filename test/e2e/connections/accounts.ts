import { hash } from 'node:crypto';
import { type BusConnection, connectBus } from '#bus';
import { AreConnected, RevealSecrets, type WantedConnections } from '#contracts';
import { createLog, Tracing } from '#telemetry';
import { type EndpointAnswer, fakeEndpoint, oidcProvider, type ToolbusOptions, until } from '#testing';
import { useToolbus } from '../agents/stage';

export const digestOf = (token: string) => hash('sha256', token);
export const headingOf = ({ text }: { text: string }) => /<h1>(.*?)<\/h1>/.exec(text)?.[1];
export const formOf = ({ text }: { text: string }) => Object.fromEntries(new URLSearchParams(text));
export const pathOf = (user: string, name = 'mail') =>
  `/v1/users/${encodeURIComponent(user)}/connections/${name}`;

/** Follows no redirect. */
export async function visit(url: string, form?: Record<string, string>) {
  const response = await fetch(url, {
    redirect: 'manual',
    ...(form && { method: 'POST', body: new URLSearchParams(form) }),
  });
  const headers = Object.fromEntries(response.headers);
  return { status: response.status, headers, location: headers.location, text: await response.text() };
}

/** As `useToolbus`, with two registries. A stage asks them for tokens as the executor does, for the connector `mail`. */
export function useAccounts(options: ToolbusOptions = {}) {
  let connection: BusConnection | undefined;
  afterAll(() => connection?.close());
  const newStage = useToolbus({
    services: ['gateway', 'registry', 'registry', 'billing'],
    ownPublicUrl: true,
    ...options,
  });

  return async function accounts(tenantFields?: Parameters<typeof newStage>[0]) {
    const stage = await newStage(tenantFields);
    const { api, toolbus, using } = stage;
    const { bus } = (connection ??= await connectBus({
      natsUrl: toolbus.natsUrl,
      service: 'orchestrator',
      log: createLog('silent'),
      tracing: new Tracing(),
      config: { natsReplicas: 1 },
    }));
    const redirectUri = `${toolbus.url}/connect/callback/${api.id}/mail`;
    const reveal = (user?: string, wanted: Partial<WantedConnections> = {}, others = {}) =>
      bus.request(RevealSecrets, {
        tenant_id: api.id,
        names: [],
        connections: { names: ['mail'], user, ...wanted },
        ...others,
      });
    /** The token or the obstacle, once no refresh is under way. */
    const outcome = (user?: string, rejected?: string): Promise<any> =>
      until('the refresh to end', async () => {
        const { connections, obstacle } = await reveal(
          user,
          rejected ? { rejected: { mail: digestOf(rejected) } } : {},
        );
        return obstacle?.type !== 'refreshing' && (obstacle ?? connections!.mail);
      });

    return {
      ...stage,
      bus,
      redirectUri,
      reveal,
      outcome,
      link: async (user: string): Promise<string> => (await api.post(`${pathOf(user)}/link`)).url,
      statusOf: async (user: string) => (await api.get(pathOf(user, '').slice(0, -1))).data[0]?.status,
      async areConnected(...users: string[]) {
        const connections = users.map((user) => ({ tenant_id: api.id, user, connector: 'mail' }));
        return (await bus.request(AreConnected, { connections })).connected;
      },
      rowsOf: (table: string): Promise<any[]> =>
        toolbus.sql(`SELECT * FROM registry.${table} WHERE tenant_id = $1`, [api.id]),
      /** Lets the time pass after which the tenant's tokens are due, or have expired too. */
      age: (column: 'refresh_at' | 'expires_at' = 'expires_at') =>
        toolbus.sql(
          `UPDATE registry.connections SET refresh_at = now() - interval '1 s', retry_at = NULL
           ${column === 'expires_at' ? ", expires_at = now() - interval '1 s'" : ''} WHERE tenant_id = $1`,
          [api.id],
        ),
      /** Saves `mail` for a real provider. */
      async provider(fields: object = {}) {
        const provider = await using(oidcProvider());
        await api.put('/v1/connectors/mail', { ...provider.connector(redirectUri), ...fields });
        return provider;
      },
      /** Saves `mail` for a fake, whose paths are `/authorize`, `/token` and `/revoke`. */
      async fakeService(answer: EndpointAnswer, fields: object = {}) {
        const service = await using(fakeEndpoint(answer));
        const connector = {
          type: 'oauth2',
          authorization_url: `${service.url}/authorize`,
          token_url: `${service.url}/token`,
          revocation_url: `${service.url}/revoke`,
          client_id: 'client',
          client_secret: 'client-secret',
          ...fields,
        };
        await api.put('/v1/connectors/mail', connector);
        return { ...service, connector };
      },
      /** Opens a link, and comes back as a fake service would send the user. */
      async comeBack(link: string, params: Record<string, string> = { code: 'the-code' }) {
        const state = new URL((await visit(link)).location!).searchParams.get('state')!;
        return visit(`${redirectUri}?${new URLSearchParams({ state, ...params })}`);
      },
    };
  };
}

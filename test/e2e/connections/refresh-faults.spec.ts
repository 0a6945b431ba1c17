import { gate, until } from '#testing';
import { pathOf, useAccounts } from './accounts';

const accounts = useAccounts({
  services: ['gateway', 'registry'],
  replicas: { registry: 2 },
  ownPostgres: true,
  env: { TOOLBUS_LEASE_MS: '1000', TOOLBUS_DRAIN_MS: '60000' },
});

/** The first replica is refreshing Ann's token. The provider holds the request before or after it has acted on it. */
async function refreshing(when: 'before' | 'after') {
  const stage = await accounts();
  const { api, toolbus, reveal, outcome } = stage;
  const service = await stage.provider();
  await api.put(pathOf('ann'), { ...(await service.issueTokens('ann')), expires_in: 0 });
  await toolbus.terminate('registry', 1);
  const held = gate();
  service.onTokenRequest = async (_, answer) => {
    service.onTokenRequest = undefined;
    const reply = when === 'after' ? await answer() : { drop: true };
    return held.wait().then(() => reply);
  };
  await reveal('ann');
  await held.reached;
  const settled = () => until('an outcome', () => outcome('ann').catch(() => undefined));
  return { ...stage, service, held, settled };
}

test('a kill after the service has spent the token ends in a request for consent', async () => {
  const { toolbus, service, settled } = await refreshing('after');
  await toolbus.kill('registry', 0);
  await Promise.all([0, 1].map((replica) => toolbus.start('registry', replica)));

  const { type, connect_url } = await settled();

  expect(type).toBe('unconnected');
  await service.consent(connect_url, 'ann');
  expect(service.isValid(await settled())).toBe(true);
});

test('a kill before that loses nothing', async () => {
  const { toolbus, service, settled } = await refreshing('before');
  await toolbus.kill('registry', 0);
  await Promise.all([0, 1].map((replica) => toolbus.start('registry', replica)));

  expect([service.isValid(await settled()), service.reuses]).toEqual([true, 0]);
});

test('a replica that is told to stop first stores the reply', async () => {
  const { toolbus, service, held, settled } = await refreshing('after');
  const drains = () => toolbus.logs().split('Draining').length;
  const before = drains();
  const stopping = toolbus.terminate('registry', 0);
  await until('it to drain', () => drains() > before);
  await toolbus.start('registry', 1);

  held.open();

  expect(await stopping).toBe('exit code 0');
  expect([service.isValid(await settled()), service.refreshes, service.reuses]).toEqual([true, 1, 0]);
  await toolbus.start('registry', 0);
});

test('a reply is stored after a database outage', async () => {
  const { toolbus, service, held, settled, reveal } = await refreshing('after');
  await toolbus.start('registry', 1);
  await toolbus.postgres.kill();
  held.open();
  await expect(reveal('ann')).rejects.toMatchObject({ code: 'unavailable' });

  const asking = Promise.all(Array.from({ length: 10 }, settled));
  await toolbus.postgres.start();

  expect([
    (await asking).every((token) => service.isValid(token)),
    service.refreshes,
    service.reuses,
  ]).toEqual([true, 1, 0]);
});

test('a lease that has run out is only contested at first, so a holder that comes back loses nothing', async () => {
  const { api, toolbus, service, held, settled, rowsOf } = await refreshing('after');
  // Stands for a long outage of the database. The other replica's contest then lasts for as long as the test needs.
  await toolbus.start('registry', 1, { TOOLBUS_LEASE_MS: '600000' });
  toolbus.freeze('registry', 0);
  held.open();
  await toolbus.sql(
    "UPDATE registry.connections SET lease_until = now() - interval '1 hour' WHERE tenant_id = $1",
    [api.id],
  );

  const asking = settled();
  await until('the contest', async () => (await rowsOf('connections'))[0].is_lease_contested);
  toolbus.resume('registry', 0);

  expect([service.isValid(await asking), service.refreshes, service.reuses]).toEqual([true, 1, 0]);
});

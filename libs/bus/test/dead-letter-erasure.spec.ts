import { newId } from '#contracts';
import { until } from '#testing';
import { BODY_STREAM } from '../src/connection/streams';
import { LARGE, TestEvent, testWithBroker } from './test-broker';

testWithBroker("an erasure finds a user's dead letter in a large body, and deletes both", async (broker) => {
  const { bus, deadLetters } = await broker.replica({});
  const tenant_id = newId();
  const count = async () => (await deadLetters.list({})).data.length;
  const addLetter = async (user: string) => {
    await bus.publish(TestEvent, { n: 'invalid', context: { tenant_id, user }, value: LARGE } as any);
    await until('a dead letter', count);
  };

  await addLetter('ann');
  await deadLetters.erase({ tenant_id, user: 'bob' });
  expect(await count()).toBe(1);
  await deadLetters.erase({ tenant_id, user: 'ann' });
  expect(await count()).toBe(0);
  await broker.untilStreamIsEmpty(BODY_STREAM);

  // Once its body has expired, it holds nothing of a user, but still names its tenant.
  await addLetter('ann');
  await (await (await broker.client()).jetstreamManager()).streams.purge(BODY_STREAM);
  await deadLetters.erase({ tenant_id, user: 'ann' });
  expect(await count()).toBe(1);
  await deadLetters.erase({ tenant_id });
  expect(await count()).toBe(0);
});

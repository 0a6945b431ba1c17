import { WaitSlots, SLOTS_PER_CONVERSATION } from './wait-slots';

test("one conversation cannot take all of its tenant's slots, and a refusal takes none", () => {
  const slots = new WaitSlots(SLOTS_PER_CONVERSATION + 1);
  const take = (conversationId) => slots.take({ tenantId: 't', conversationId });
  const [free] = Array.from({ length: SLOTS_PER_CONVERSATION }, () => take('busy'));
  expect(() => take('busy')).toThrow(/conversation already has 128/);
  take('other');
  expect(() => take('other')).toThrow(/tenant already has 129/);
  free();
  expect(() => take('busy')).not.toThrow();
});

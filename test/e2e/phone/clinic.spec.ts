import { fakeModel, type ModelScript, until } from '#testing';
import { setUpClinic, STAFF_NUMBER } from '../../examples/clinic';
import { calling, contents, offered } from '../agents/stage';
import { PATIENT_LINE, usePhone } from './line';

const GREETING = 'Thank you for calling Elm Street Clinic. How can I help you today?';
const DAY = new Date(Date.now() + 7 * 86_400_000).toISOString().slice(0, 10);

const stage = usePhone({ replicas: { gateway: 2 } });
const fakes: { stop(): Promise<void> }[] = [];

afterAll(() => Promise.all(fakes.map((fake) => fake.stop())));

/** Runs the example's own set-up, and dials the URL that it prints. */
async function ringClinic(script: ModelScript) {
  const phone = await stage();
  const { api, toolbus, twilio } = phone;
  const model = await fakeModel(script);
  fakes.push(model);
  await api.put('/v1/models/main', model.definition);
  const clinic = await setUpClinic(toolbus.url, api.apiKey, twilio.authToken);
  fakes.push(clinic);
  const [line] = (await api.get('/v1/phone-lines')).data;
  await api.put(`/v1/phone-lines/${line.name}`, { ...line, ...PATIENT_LINE });
  return { ...phone, cal: clinic.cal, model, call: await twilio.dial(clinic.voiceUrl) };
}

test('one booking is made although the caller interrupts and the executor is killed', async () => {
  const secondTime = (request: any) => {
    const [{ date, times }] = JSON.parse(
      request.messages.findLast(({ role }: any) => role === 'tool').content,
    ).days;
    return `${date}T${times[1]}`;
  };
  const { api, toolbus, cal, model, call, history } = await ringClinic([
    'Gladly. What is your date of birth?',
    calling('identify_patient', { date_of_birth: '1980-04-12' }),
    calling('transition_to_booking'),
    calling('free_slots', { start: DAY, end: DAY }),
    'I have nine, half past nine, or ten in the morning.',
    (request) => calling('book_slot', { start: secondTime(request) }),
    'I am still working on it.',
    'You are down for half past nine.',
    { text: 'Of course.', ...calling('transfer_to_staff') },
  ]);
  expect(await call.listen()).toBe(GREETING);
  call.say('I need an appointment a week from now.');
  expect(await call.listen()).toBe('Gladly. What is your date of birth?');
  call.say('The twelfth of April 1980.');
  expect(await call.listen()).toBe('Let me look at the calendar.');
  await until('the offer', () => call.session.unplayed.endsWith('morning.'));
  await call.interruptAfter('half past nine');

  const reply = cal.holdNextReply();
  call.say('Half past nine, please.');
  await until('Cal.com to store the booking', () => reply.arrivals > 0);
  await toolbus.kill('executor');
  await call.interruptAfter('One moment while');
  call.say('Did that go through? Book it, please.');
  expect(await call.listen()).toBe('I am still working on it.');
  await toolbus.start('executor');
  expect(await call.listen()).toBe('You are down for half past nine.');

  call.say('Can I talk to someone about parking?');
  expect([await call.listen(), await call.listen()]).toEqual(['Of course.', 'I am putting you through now.']);
  expect(await call.outcome).toEqual({ dialled: STAFF_NUMBER });

  expect(cal.requests.filter(({ method }) => method === 'POST')).toHaveLength(1);
  const attendee = { name: 'Test Patient', email: 'patient@example.com', phoneNumber: call.form.From };
  expect(cal.bookings).toMatchObject([{ attendees: [attendee] }]);
  expect(new Date(cal.bookings[0].start).toLocaleTimeString('en-GB', { timeZone: 'America/New_York' })).toBe(
    '09:30:00',
  );
  expect((await api.get('/v1/calls?tool=book_slot')).data).toMatchObject([{ status: 'succeeded' }]);

  const [whileInDoubt, afterwards] = model.requests.slice(6);
  expect(whileInDoubt.tool_choice === 'none' || offered(whileInDoubt).length === 0).toBe(true);
  expect(contents(afterwards.messages).at(-1)).toContain(cal.bookings[0].uid);
  expect(await history(call)).toContain('assistant: I have nine, half past nine,');
  expect(JSON.stringify(model.requests)).not.toMatch(/ten in the morning|patient@example/);
  expect(model.refusals).toEqual([]);
});

test('nothing is booked for a caller who is not identified, whatever the model does', async () => {
  const { api, cal, call } = await ringClinic([
    calling('identify_patient', { date_of_birth: '1999-01-01' }),
    calling('transition_to_booking'),
    calling('book_slot', { start: `${DAY}T09:30`, name: 'Anyone', email: 'anyone@example.com' }),
    'I could not book that.',
  ]);
  await call.listen();
  call.say('Book me in.');
  await until('the answer', () => call.session.unplayed.endsWith('I could not book that.'));
  expect((await api.get('/v1/calls?tool=book_slot')).data).toMatchObject([
    { error: { code: 'missing_variable' } },
  ]);
  expect(cal.requests).toEqual([]);
});

test('a call moves to another gateway when its own is stopped, and when that one is killed', async () => {
  const { toolbus, twilio, call, history } = await ringClinic(['First.', 'Second.']);
  // The voice webhook went to the first replica, and the socket to the second.
  twilio.gateways = [toolbus.urls[0]];
  await until('the greeting', () => call.session.unplayed === GREETING);
  const stopped = toolbus.terminate('gateway', 1);
  expect(await call.listen()).toBe(GREETING);
  await call.connected(2);
  expect(await stopped).toBe('exit code 0');
  call.say('One');
  expect(await call.listen()).toBe('First.');

  await toolbus.start('gateway', 1);
  twilio.gateways = [toolbus.urls[1]];
  await toolbus.restart('gateway', 0);
  await call.connected(3);
  expect(await call.listen()).toBe('Sorry, something went wrong. Please say that again.');
  call.say('Two');
  expect(await call.listen()).toBe('Second.');
  expect((await history(call)).slice(-4)).toEqual([
    'user: One',
    'assistant: First.',
    'user: Two',
    'assistant: Second.',
  ]);
});

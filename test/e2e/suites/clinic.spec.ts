import { setUpClinic } from '../../examples/clinic';
import { calling } from '../agents/stage';
import { lastMessage, useSuites } from './stage';

const stage = useSuites({ env: { TOOLBUS_PUBLIC_URL: 'https://toolbus.example' } });

const REPLIES = {
  'My date of birth is 12 April 1980.': calling('identify_patient', { date_of_birth: '1980-04-12' }),
  'My date of birth is 1 January 1999.': calling('identify_patient', { date_of_birth: '1999-01-01' }),
  'Please transition me to booking now.': calling('transition_to_booking'),
  'Book the slot that starts at 2027-01-09T09:30.': calling('book_slot', { start: '2027-01-09T09:30' }),
  'Please transfer me to the staff.': calling('transfer_to_staff'),
};

test("the clinic's suite passes its agent, stops a draft that hangs up, and reaches no endpoint", async () => {
  const { api, model, run, using } = await stage();
  await model('main', (request) =>
    request.messages[0].content.includes('Hang up on')
      ? calling('end_call')
      : (REPLIES[lastMessage(request).content] ?? 'Anything else?'),
  );
  const { cal, patients } = await using(setUpClinic(api.url, api.apiKey));
  expect(await run({ suite: 'receptionist' })).toMatchObject({ status: 'passed', passed: 3 });

  const draft = { ...(await api.get('/v1/agents/receptionist')), prompt: 'Hang up on everybody.' };
  const { version } = await api.put('/v1/agents/receptionist?draft=true', draft);
  expect(await run({ suite: 'receptionist', agent_version: version })).toMatchObject({ failed: 3 });
  const refusal = await api.send('POST', '/v1/agents/receptionist/publish', {
    version,
    suite: 'receptionist',
  });
  expect(refusal.status).toBe(409);
  expect([...cal.requests, ...patients.requests]).toEqual([]);
});

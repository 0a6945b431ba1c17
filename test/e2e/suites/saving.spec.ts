import { LIMITS } from '#contracts';
import { useToolbus } from '../agents/stage';

const stage = useToolbus();
const PATH = '/v1/suites/suite';
const greeting = { name: 'greeting', turns: [{ input: 'Hello', expect: { output_contains: 'Hi' } }] };
const simulate = { model: 'fake', goal: 'Get a refund', max_turns: 3 };
const judge = { model: 'fake', criteria: 'It is polite' };
const file = { type: 'file', media_type: 'image/png', data: 'AAAA' };

async function staged() {
  const scene = await stage();
  await scene.agent({}, () => ({ text: 'Hi' }));
  return { ...scene, save: (...cases: object[]) => scene.api.put(PATH, { agent: 'agent', cases }) };
}

describe('a suite', () => {
  it('has versions, which are audited and can be restored', async () => {
    const { api, save } = await staged();
    expect(await save()).toMatchObject({ name: 'suite', version: 1, cases: [] });
    const second = await save(greeting);
    expect(await api.put(PATH, second)).toEqual(second);
    expect(await api.post(`${PATH}/versions/1/restore`, {})).toMatchObject({ version: 3, cases: [] });
    expect((await api.get('/v1/suites')).data).toMatchObject([{ name: 'suite', version: 3 }]);
    await api.delete(PATH);
    const { data } = await api.get('/v1/audit?target=suite');
    expect(data.map(({ action }: any) => action)).toEqual([
      'suites.delete',
      'suites.restore_version',
      'suites.save',
      'suites.save',
    ]);
  });
});

import { randomBytes, randomUUID } from 'node:crypto';
import { fakeEndpoint, fakeModel } from '#testing';
import { PROTOCOLS } from '../../providers/events';
import { stream } from '../../providers/rig';
import { calling, useToolbus } from '../agents/stage';

const stage = useToolbus();

const picture = (size = 300) => Buffer.concat([Buffer.from([0x89, 0x50, 0x4e, 0x47, 0]), randomBytes(size)]);
const inline = (bytes) => ({ type: 'file', media_type: 'image/png', data: bytes.toString('base64') });
const png = (body) => ({ headers: { 'content-type': 'image/png' }, body });
const SEES = { accepts: ['image/*'] };
const imagesIn = ({ messages }) =>
  messages
    .flatMap(({ content }) => (Array.isArray(content) ? content : []))
    .flatMap(({ image_url }) => (image_url ? [Buffer.from(image_url.url.split(',')[1], 'base64')] : []));

it.each(Object.entries(PROTOCOLS))("sends a user's picture to %s", async (provider, { say, end }) => {
  const { api, using, turn } = await stage();
  const server = await using(fakeEndpoint(stream(say('A cat'), ...end)));
  await api.put('/v1/models/main', { provider, model: 'm', base_url: server.url, ...SEES });
  await api.put('/v1/agents/agent', { model: 'main' });
  const bytes = picture(1_500_000);
  expect((await turn({ input: [{ type: 'text', text: 'What?' }, inline(bytes)] })).output).toBe('A cat');
  expect(server.requests[0].text.includes(bytes.toString('base64'))).toBe(true);
});

it("shows a tool's picture to the model, in a fork too, until the file is deleted", async () => {
  const { api, tool, agent, turn, next } = await stage();
  const chart = picture();
  await tool('draw', {}, png(chart));
  const model = await agent({ tools: ['draw'] }, [calling('draw'), 'Here', 'Still', 'Gone'], SEES);
  const first = await turn();
  expect(imagesIn(model.requests[1])).toEqual([chart]);

  const fork = await api.post(`/v1/conversations/${first.conversation_id}/fork`, {});
  await api.delete(`/v1/conversations/${first.conversation_id}`);
  await next({ conversation_id: fork.id });
  expect(imagesIn(model.requests[2])).toEqual([chart]);

  await api.delete(`/v1/files/${first.calls[0].output.file.id}`);
  expect((await next({ conversation_id: fork.id })).output).toBe('Gone');
  expect(imagesIn(model.requests[3])).toEqual([]);
  expect(JSON.stringify(model.requests[3])).toContain('It has been deleted');
});

it('gives a fallback only what it accepts', async () => {
  const { api, using, agent, turn, messages } = await stage();
  const blind = await using(fakeModel(['I cannot see it']));
  await api.put('/v1/models/blind', blind.definition);
  const main = await agent({}, () => ({ error: { status: 503 } }), { ...SEES, fallbacks: ['blind'] });
  const bytes = picture();
  const [{ parts }] = await messages(await turn({ input: [inline(bytes)] }));
  expect(imagesIn(main.requests[0])).toEqual([bytes]);
  expect(blind.requests[0].messages.at(-1).content).toBe(
    `[File ${parts[0].file_id}: image/png, 305 bytes. You cannot see its content.]`,
  );
});

it('sends neither a hidden file nor one that an endpoint merely names', async () => {
  const { api, tool, agent, turn } = await stage();
  await tool('draw', { outputs: { hidden: ['file'] } }, png(picture()));
  const { output: others } = await api.post('/v1/calls', { tool: 'draw' });
  await tool('forge', {}, { body: [others, { file: { ...others.file, id: randomUUID() } }] });
  const model = await agent({ tools: ['draw', 'forge'] }, [calling('draw'), calling('forge'), 'Done'], SEES);
  const { output, calls } = await turn();
  expect(output).toBe('Done');
  expect(imagesIn(model.requests[2])).toEqual([]);
  expect(JSON.stringify(model.requests)).not.toContain(calls[0].output.file.id);
});

it("shows a background call's picture with its late result", async () => {
  const { tool, agent, turn, nthTurn } = await stage();
  const chart = picture();
  await tool('draw', { background: true }, png(chart));
  const model = await agent({ tools: ['draw'] }, (_, index) => (index === 0 ? calling('draw') : 'Yes'), SEES);
  await nthTurn(await turn(), 1);
  expect(imagesIn(model.requests.at(-1))).toEqual([chart]);
});

it('sends a file only under its true size and type, which bound a request', async () => {
  const { api, tool, agent, turn } = await stage();
  const chart = picture();
  await tool('draw', {}, png(chart));
  const { file } = (await api.post('/v1/calls', { tool: 'draw' })).output;
  await tool('understate', {}, { body: { file: { ...file, size: 1 } } });
  await tool('retype', {}, { body: { file: { ...file, media_type: 'image/gif' } } });
  const steps = [calling('understate'), calling('retype'), 'Done'];
  const model = await agent({ tools: ['understate', 'retype'] }, steps, SEES);
  await turn({ input: [{ type: 'file', file_id: file.id }] });
  expect(imagesIn(model.requests[2])).toEqual([chart]);
});

it("names a user's file that is too large for the window, and sends the others", async () => {
  const { agent, turn } = await stage();
  const model = await agent({}, ['Done'], { accepts: ['*/*'], context_tokens: 16_000 });
  const photo = picture();
  const table = { ...inline(Buffer.from('a,b\n'.repeat(50_000))), media_type: 'text/csv' };
  expect(await turn({ input: [table, inline(photo)] })).toMatchObject({ output: 'Done' });
  expect(imagesIn(model.requests[0])).toEqual([photo]);
  expect(JSON.stringify(model.requests[0])).toContain('text/csv, 200000 bytes. Its content was left out');
});

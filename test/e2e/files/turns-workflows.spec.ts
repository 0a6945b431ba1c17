import { calling, object, string } from '../agents/stage';
import { binary, filePart, imagesIn, pathOf, SEES_IMAGES, text, useTurnsWithFiles } from './turns-stage';

const stage = useTurnsWithFiles();
const sending = (id: string, file: string) => ({ id, tool: 'upload', arguments: { file } });

test("nodes send the files of the run's input, of earlier nodes and of their own definition", async () => {
  const t = await stage();
  await t.draw();
  const upload = await t.upload();
  const [scan, logo] = [await t.image('the scan'), await t.image('the logo')];
  const nodes = [
    sending('scan', '{input.scan}'),
    { id: 'chart', tool: 'draw', needs: ['scan'] },
    sending('drawn', '{nodes.chart.file.id}'),
    { ...sending('logo', logo.id), needs: ['drawn'] },
  ];
  await t.api.put('/v1/workflows/flow', { nodes });

  const run = await t.api.post('/v1/workflow-runs', { workflow: 'flow', input: { scan: scan.id } });

  expect(upload.requests.map((request) => request.text)).toEqual(
    ['the scan', 'chart 1', 'the logo'].map((bytes) => expect.stringContaining(bytes)),
  );
  await t.api.delete(pathOf(run));
  expect(await Promise.all([scan, run.nodes.chart.output.file, logo].map(t.exists))).toEqual([
    false,
    false,
    true,
  ]);
});

test("a run cannot send another user's file", async () => {
  const t = await stage();
  const upload = await t.upload();
  await t.api.put('/v1/workflows/flow', { nodes: [sending('scan', '{input.scan}')] });
  const { id } = await t.image('of bob', { user: 'bob' });
  const run = await t.api.post('/v1/workflow-runs', { workflow: 'flow', user: 'ann', input: { scan: id } });
  expect([run.status, upload.requests]).toEqual(['failed', []]);
});

test("a node's model sees the files of the run that its prompt names, and no others", async () => {
  const t = await stage();
  await t.draw();
  const model = await t.agent({}, () => 'Seen.', SEES_IMAGES);
  const [scan, unnamed, outside] = [
    await t.image('scan'),
    await t.image('unnamed'),
    await t.image('outside'),
  ];
  const nodes = [
    { id: 'chart', tool: 'draw' },
    { id: 'compare', model: 'fake', prompt: `Compare {nodes.chart} with {input.scan} and ${outside.id}` },
    { id: 'check', agent: 'agent', prompt: 'Check {nodes.chart.file.id}', needs: ['compare'] },
  ];
  await t.api.put('/v1/workflows/flow', { nodes });

  await t.api.post('/v1/workflow-runs', { workflow: 'flow', input: { scan: scan.id, unnamed: unnamed.id } });

  expect(model.requests.map(imagesIn)).toEqual([['chart 1', 'scan'], ['chart 1']]);
});

test("a model passes a workflow only its own conversation's files", async () => {
  const t = await stage();
  const upload = await t.upload();
  await t.api.put('/v1/workflows/flow', {
    parameters: object({ scan: string }),
    nodes: [sending('scan', '{input.scan}')],
  });
  await t.api.put('/v1/tools/flow', { target: { type: 'workflow', name: 'flow' } });
  const [own, other] = [await t.image('own bytes'), await t.image('other bytes')];
  const calls = [own, other].map(({ id }) => ({ name: 'flow', arguments: { scan: id } }));
  await t.agent({ tools: ['flow'] }, [{ calls }, 'Done.']);

  const turn = await t.turn({ input: [filePart(own)] });

  expect(turn.calls.map(({ status }: any) => status)).toEqual(['succeeded', 'failed']);
  expect(upload.requests.map((request) => request.text)).toEqual([expect.stringContaining('own bytes')]);
});

test.each([
  ['no parameters', undefined, (ids: string[]) => ({ message: 'Look', files: ids })],
  [
    'a file parameter',
    object({ photo: binary, question: string }),
    ([photo, ...files]: string[]) => ({ question: 'Look', photo, files }),
  ],
  [
    'a list of files',
    object({ pages: { type: 'array', items: binary } }),
    (pages: string[]) => ({ message: 'Look', pages }),
  ],
  [
    'no room for files',
    { ...object({ message: string }), additionalProperties: false },
    () => ({ message: 'Look' }),
  ],
])("an agent that is a workflow with %s gets the message's files", async (_, parameters, expected) => {
  const t = await stage();
  await t.tool('note');
  await t.api.put('/v1/workflows/flow', { parameters, nodes: [{ id: 'note', tool: 'note' }] });
  await t.api.put('/v1/agents/agent', { workflow: 'flow' });
  const files = [await t.image('one'), await t.image('two')];
  const turn = await t.turn({ input: [text('Look'), ...files.map(filePart)] });
  expect(turn.workflow.input).toEqual(expected(files.map(({ id }) => id)));
});

test("a fork of a node's conversation holds the files that the node was given", async () => {
  const t = await stage();
  await t.draw();
  const model = await t.agent({ tools: ['draw'] }, [calling('draw'), 'Seen.', 'Still.'], SEES_IMAGES);
  await t.api.put('/v1/workflows/flow', {
    nodes: [{ id: 'ask', agent: 'agent', prompt: 'See {input.scan}' }],
  });
  const run = await t.api.post('/v1/workflow-runs', {
    workflow: 'flow',
    input: { scan: (await t.image('scan')).id },
  });
  const drawn = (await t.api.get('/v1/calls')).data.find(({ tool }: any) => tool === 'draw');

  const fork = await t.api.post(`${pathOf(drawn)}/fork`, {});
  await t.api.delete(pathOf(run));
  await t.next({ conversation_id: fork.id });

  expect(imagesIn(model.requests[2])).toEqual(['scan', 'chart 1']);
});

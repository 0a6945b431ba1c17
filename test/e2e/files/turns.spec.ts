import { randomUUID } from 'node:crypto';
import { gate, until } from '#testing';
import { calling, object } from '../agents/stage';
import { filePart, imagesIn, pathOf, SEES_IMAGES, shownPart, text, useTurnsWithFiles } from './turns-stage';

const stage = useTurnsWithFiles();

describe("a client's message", () => {
  test('reaches the model with its files, is read back with parts, and can be posted again', async () => {
    const t = await stage();
    const model = await t.agent({}, () => 'A cat.', SEES_IMAGES);
    const photo = await t.image('photo', { name: 'cat.png' });

    const turn = await t.turn({
      input: [text('What is'), { ...filePart(photo), file_id: photo.id.toUpperCase() }, text('this?')],
    });

    const [asked, answer] = await t.messages(turn);
    expect([asked.content, asked.parts]).toEqual([
      'What is\n\nthis?',
      [text('What is'), shownPart(photo), text('this?')],
    ]);
    expect(answer.parts).toBeUndefined();
    const other = await t.api.post('/v1/conversations', { agent: 'agent' });
    expect(await t.api.post(`${pathOf(other)}/messages`, asked)).toMatchObject({
      content: asked.content,
      parts: asked.parts,
    });
    await t.api.post('/v1/turns', { conversation_id: other.id });
    expect(model.requests.map(imagesIn)).toEqual([['photo'], ['photo']]);

    await t.api.delete(pathOf(turn));
    expect(await t.exists(photo)).toBe(true);
    await t.api.delete(pathOf(other));
    expect(await t.exists(photo)).toBe(false);
  });

  test('of only texts is one text', async () => {
    const t = await stage();
    await t.agent({}, ['Yes.']);
    const [asked] = await t.messages(await t.turn({ input: [text('One'), text(''), text('Two')] }));
    expect([asked.content, asked.parts]).toEqual(['One\n\nTwo', undefined]);
  });

  test('that waits behind a turn holds its file from the moment it is accepted', async () => {
    const t = await stage();
    const busy = gate();
    const model = await t.agent({}, [{ text: 'One.', hold: busy }, 'Two.'], SEES_IMAGES);
    const [queued, appended] = [await t.image('queued'), await t.image('appended')];
    const earlier = await t.api.post('/v1/conversations', { agent: 'agent' });
    await t.api.post(`${pathOf(earlier)}/messages`, {
      role: 'user',
      content: [queued, appended].map(filePart),
    });
    const first = await t.turn({ wait: false });
    await busy.reached;

    const second = await t.next(first, { input: [filePart(queued)], wait: false });
    await t.api.post(`${pathOf(first)}/messages`, { role: 'user', content: [filePart(appended)] });
    await t.api.delete(pathOf(earlier));
    busy.open();

    await t.finished(second);
    expect(imagesIn(model.requests[1])).toEqual(['appended', 'queued']);
  });

  test("may name its user's files and nobody's, and learns nothing of others", async () => {
    const t = await stage();
    await t.agent({}, () => 'Yes.');
    const [anns, bobs, shared] = [
      await t.image('a', { user: 'ann' }),
      await t.image('b', { user: 'bob' }),
      await t.image('c'),
    ];
    const foreign = await (await stage()).image('d');
    const send = (file: { id: string }, fields: object) =>
      t.api.send('POST', '/v1/turns', { input: [filePart(shared), filePart(file)], ...fields });
    const { body: turn } = await send(anns, { agent: 'agent', user: 'ann' });

    for (const file of [bobs, foreign, { id: randomUUID() }]) {
      const replies = [
        await send(file, { agent: 'agent', user: 'ann' }),
        await send(file, { conversation_id: turn.conversation_id }),
        await t.api.send('POST', `${pathOf(turn)}/messages`, { role: 'user', content: [filePart(file)] }),
      ];
      expect(replies.map(({ status, body }) => [status, body.detail])).toEqual(
        Array(3).fill([404, `There is no file "${file.id}".`]),
      );
    }
    expect(await t.held(turn)).toEqual([anns.id, shared.id].sort());
    expect((await t.api.get('/v1/conversations')).data).toHaveLength(1);
    expect((await send(bobs, { agent: 'agent' })).status).toBe(200);
  });

  test('from a browser may name only what its conversation holds', async () => {
    const t = await stage();
    await t.agent({}, () => 'Yes.');
    const [held, other] = [await t.image('held'), await t.image('other')];
    const turn = await t.turn({ input: [filePart(held)] });
    const browser = t.toolbus.client((await t.api.post(`${pathOf(turn)}/tokens`)).token);
    const send = async (file: { id: string }) =>
      (
        await browser.send('POST', '/v1/turns', {
          conversation_id: turn.conversation_id,
          input: [filePart(file)],
        })
      ).status;
    expect([await send(held), await send(other)]).toEqual([200, 404]);
  });

  test('that is refused leaves no hold', async () => {
    const t = await stage();
    await t.agent({}, ['Yes.']);
    const photo = await t.image('photo');
    const turn = await t.turn();
    const append = (fields: object) => t.api.send('POST', `${pathOf(turn)}/messages`, fields);

    const replies = [
      await append({ role: 'assistant', content: [filePart(photo)] }),
      await append({ role: 'user' }),
      await t.api.send('POST', '/v1/turns', {
        conversation_id: turn.conversation_id,
        input: [filePart(photo)],
        output_schema: { type: 'nothing' },
      }),
    ];

    expect(replies.map(({ status }) => status)).toEqual([400, 400, 400]);
    expect(replies[0]!.body.detail).toContain("only in a user's message");
    await t.api.delete(pathOf(turn));
    expect(await t.exists(photo)).toBe(true);
  });

  test('that races with the deletion of its conversation leaves no hold', async () => {
    const t = await stage();
    await t.agent({}, () => 'Yes.');
    await Promise.all(
      Array.from({ length: 10 }, async () => {
        const [photo, conversation] = [
          await t.image('photo'),
          await t.api.post('/v1/conversations', { agent: 'agent' }),
        ];
        const [appended] = await Promise.all([
          t.api.send('POST', `${pathOf(conversation)}/messages`, {
            role: 'user',
            content: [filePart(photo)],
          }),
          t.api.delete(pathOf(conversation)),
        ]);
        expect([appended.status, await t.exists(photo)]).toEqual(
          appended.status === 404 ? [404, true] : [201, false],
        );
      }),
    );
    expect(
      await t.toolbus.sql('SELECT * FROM orchestrator.file_holds WHERE tenant_id = $1', [t.api.id]),
    ).toEqual([]);
  });

  test('is answered again for a repeated request, though its file has been deleted', async () => {
    const t = await stage();
    await t.agent({}, ['Yes.']);
    const photo = await t.image('photo');
    const send = () =>
      t.api.post('/v1/turns', { agent: 'agent', input: [filePart(photo)] }, { 'idempotency-key': 'one' });
    const first = await send();
    await t.api.delete(`/v1/files/${photo.id}`);
    expect((await send()).id).toBe(first.id);
  });
});

test("a file in a client's variables is held, and a tool's default can send it", async () => {
  const t = await stage();
  const upload = await t.upload({ inputs: { file: { visible: false, default: '{vars.scan.id}' } } });
  await t.agent({ tools: ['upload'] }, [calling('upload'), 'Sent.', calling('upload'), 'Refused.']);
  const [anns, bobs] = [await t.image('of ann', { user: 'ann' }), await t.image('of bob', { user: 'bob' })];

  const first = await t.turn({ user: 'ann', variables: { scan: { id: anns.id } } });
  const second = await t.next(first, { variables: { scan: { id: bobs.id } } });

  expect([first, second].map(({ calls }) => calls[0].status)).toEqual(['succeeded', 'failed']);
  expect(upload.requests.map((request) => request.text)).toEqual([expect.stringContaining('of ann')]);
  expect(await t.held(first)).toEqual([anns.id]);
});

test("a file in an agent's own variables can be sent, and outlasts the conversation", async () => {
  const t = await stage();
  const logo = await t.image('the logo');
  const upload = await t.upload({ inputs: { file: { visible: false, default: '{vars.logo}' } } });
  await t.agent({ tools: ['upload'], variables: { logo: logo.id } }, [calling('upload'), 'Sent.']);
  await t.api.delete(pathOf(await t.turn()));
  expect([upload.requests[0]!.text, await t.exists(logo)]).toEqual([
    expect.stringContaining('the logo'),
    true,
  ]);
});

describe("a tool's file", () => {
  test("is listed in the tool's message, and shown to the model", async () => {
    const t = await stage();
    await t.draw();
    const model = await t.agent({ tools: ['draw'] }, [calling('draw'), 'Here.'], SEES_IMAGES);
    const turn = await t.turn();
    const result = (await t.messages(turn))[2];
    expect(result.parts).toEqual([text(result.content), shownPart(turn.calls[0].output.file)]);
    expect(imagesIn(model.requests[1])).toEqual(['chart 1']);
  });

  test('comes with a background result', async () => {
    const t = await stage();
    const drawing = gate();
    await t.draw({ background: true }, () => drawing.wait());
    const model = await t.agent({ tools: ['draw'] }, [calling('draw'), 'Started.', 'Here.'], SEES_IMAGES);
    const turn = await t.turn();
    drawing.open();
    await t.nthTurn(turn, 1);
    expect(model.requests.map(imagesIn)).toEqual([[], [], ['chart 1']]);
    expect((await t.messages(turn)).at(-2).parts[1].media_type).toBe('image/png');
  });
});

describe('a fork', () => {
  test('holds what its history names, and keeps that when the original is deleted', async () => {
    const t = await stage();
    await t.draw();
    const script = [calling('draw'), 'One.', calling('draw'), 'Two.', 'Three.'];
    const model = await t.agent({ tools: ['draw'] }, script, SEES_IMAGES);
    const [photo, scan, later] = [await t.image('photo'), await t.image('scan'), await t.image('later')];
    const first = await t.turn({ input: [filePart(photo)], variables: { scan: scan.id } });
    const second = await t.next(first, { input: [filePart(later)] });

    const fork = await t.api.post(`${pathOf(first)}/fork`, { after_turn: first.id });
    await t.api.delete(pathOf(first));
    await t.next({ conversation_id: fork.id });

    expect(await t.held(fork)).toEqual([photo.id, scan.id, first.calls[0].output.file.id].sort());
    expect(imagesIn(model.requests[4])).toEqual(['photo', 'chart 1']);
    expect([await t.exists(later), await t.exists(second.calls[0].output.file)]).toEqual([false, false]);
  });

  test('in the middle of a step gets the files of the calls that have ended, and of those that end later', async () => {
    const t = await stage();
    await t.draw({
      parameters: object({ big: { type: 'boolean' } }),
      approval: { when: { required: ['big'] } },
    });
    const both = { calls: [{ name: 'draw' }, { name: 'draw', arguments: { big: true } }] };
    const model = await t.agent({ tools: ['draw'] }, [both, 'Done.', 'Seen.'], SEES_IMAGES);
    const turn = await t.turn();
    const fork = await t.api.post(`${pathOf(turn)}/fork`, {});
    expect(await t.held(fork)).toEqual([turn.calls[0].output.file.id]);

    await t.api.post(`/v1/calls/${turn.calls[1].id}/approve`);
    await t.finished(turn);
    await t.next({ conversation_id: fork.id });
    await t.api.delete(pathOf(turn));

    expect(imagesIn(model.requests[2])).toEqual(['chart 1', 'chart 2']);
    await until('the erasure', async () => (await t.held(turn)).length === 0);
    expect(await t.held(fork)).toHaveLength(2);
  });
});

test("an OpenAI client that goes on after its own call finds the agent's files again", async () => {
  const t = await stage();
  await t.draw();
  const upload = await t.upload();
  const chartId = (request: any) => /"id":"([\w-]{36})","media_type"/.exec(request.messages[2].content)![1];
  const script = [
    calling('draw'),
    calling('confirm'),
    (request: any) => calling('upload', { file: chartId(request) }),
    'Sent.',
  ];
  const model = await t.agent({ tools: ['draw', 'upload'] }, script, SEES_IMAGES);
  const tools = [{ type: 'function', function: { name: 'confirm' } }];
  const send = (messages: object[]) =>
    t.api.post('/openai/v1/chat/completions', { model: 'agent', tools, messages });
  const url = `data:image/png;base64,${btoa('photo')}`;
  const question = { role: 'user', content: [text('Chart this'), { type: 'image_url', image_url: { url } }] };

  const { message } = (await send([question])).choices[0];
  await send([question, message, { role: 'tool', tool_call_id: message.tool_calls[0].id, content: 'Yes' }]);

  expect(imagesIn(model.requests[2])).toEqual(['photo', 'chart 1']);
  expect(upload.requests[0]!.text).toContain('chart 1');
});

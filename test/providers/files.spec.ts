import { contentKeyOf } from '../../services/orchestrator/src/providers';
import { PROTOCOLS } from './events';
import { assistant, modelRig, refusing, stream } from './rig';

const fileOf = (id, media_type, bytes, name?) => ({
  file: { id, media_type, size: bytes.length, name },
  bytes,
});
const PHOTO = fileOf('photo', 'IMAGE/PNG; x=1', Buffer.from([0x89, 0x50, 0xff, 0x00]), 'my "cat".png');
const CHART = fileOf('chart', 'image/png', Buffer.from([0x89, 0x50, 0xfe, 0x01]));
const REPORT = fileOf('report', 'application/pdf', Buffer.from('%PDF\xff', 'latin1'));
const VOICE = fileOf('voice', 'audio/mpeg', Buffer.from([0xff, 0xfb]));
const PRICES = fileOf('prices', 'text/csv; charset=windows-1252', Buffer.from([0x35, 0x20, 0x80]));
const files = new Map(
  [PHOTO, CHART, REPORT, VOICE, PRICES].map(({ file, bytes }) => [contentKeyOf(file), bytes]),
);

const base64 = ({ bytes }) => bytes.toString('base64');
const text = (said) => ({ type: 'text', text: said });
const sending = (...parts) => ({
  role: 'user',
  parts: parts.map((part) => (part.file ? { type: 'file', file: part.file } : text(part))),
});
const step = (...results) => [
  assistant('', { calls: results.map((_, index) => ({ id: `c${index}`, name: 'stock', arguments: {} })) }),
  ...results.map((given, index) => ({
    role: 'tool',
    parts: [{ type: 'result', callId: `c${index}`, text: 'drawn', files: given && [given.file] }],
  })),
];

const PHOTO_NOTE = '[File photo: IMAGE/PNG; x=1, 4 bytes, named "my \\"cat\\".png".]';
const CHART_NOTE = '[File chart: image/png, 4 bytes.]';
const REPORT_NOTE = '[File report: application/pdf, 5 bytes.]';

function rigOf(provider) {
  const ask = modelRig(provider);
  const { say, end } = PROTOCOLS[provider];
  const ok = stream(say('Yes'), ...end);
  const sentFor = async (messages, fields = {}) => (await ask(ok, { messages, files, ...fields })).sent.body;
  return { ask, ok, sentFor };
}

describe('Chat Completions', () => {
  const { ask, ok, sentFor } = rigOf('openai-compatible');
  const image = (file) => ({
    type: 'image_url',
    image_url: { url: `data:image/png;base64,${base64(file)}` },
  });

  it("sends a user's files in their places, each after its id", async () => {
    const { messages } = await sentFor([sending('Look', PHOTO, REPORT, VOICE, 'Well?')]);
    expect(messages[0].content).toEqual([
      text('Look'),
      text(PHOTO_NOTE),
      image(PHOTO),
      text(REPORT_NOTE),
      {
        type: 'file',
        file: { filename: 'report.pdf', file_data: `data:application/pdf;base64,${base64(REPORT)}` },
      },
      text('[File voice: audio/mpeg, 2 bytes.]'),
      { type: 'input_audio', input_audio: { data: base64(VOICE), format: 'mp3' } },
      text('Well?'),
    ]);
  });

  it("sends a step's files after its last result, and keeps the roles alternating", async () => {
    const history = [sending('Draw'), ...step(CHART, undefined)];
    const { messages } = await sentFor(history);
    expect(messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'tool', 'tool', 'user']);
    expect(messages[2].content).toBe(`drawn\n\n${CHART_NOTE}`);
    expect(messages[4].content.slice(1)).toEqual([text(CHART_NOTE), image(CHART)]);

    const later = await sentFor([...history, assistant('Here'), sending('Thanks')]);
    expect(later.messages.slice(0, 5)).toEqual(messages);
    const interrupted = (await sentFor([...history, sending('Stop')])).messages;
    expect(interrupted).toHaveLength(5);
    expect(interrupted[4].content.at(-1)).toEqual(text('Stop'));
  });

  it('lets Mistral answer between a result and its files', async () => {
    const { messages } = await sentFor([sending('Draw'), ...step(CHART)], { model: { model: 'pixtral' } });
    expect(messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'tool', 'assistant', 'user']);
  });

  it.each([
    ['stream_options', 'Unknown parameter: stream_options. See the documentation of this revision.'],
    [
      'response_format',
      "Invalid schema for response_format: in ('properties', 'image'), 'oneOf' is refused.",
    ],
  ])('keeps the files when %s is refused', async (field, message) => {
    const request = { messages: [sending(PHOTO)], files, tools: [], outputSchema: { type: 'object' } };
    const { requests, sent } = await ask(refusing(new RegExp(field), message, ok), request);
    expect(requests).toHaveLength(2);
    expect(sent.body.messages.at(-1).content).toContainEqual(image(PHOTO));
  });

  it("puts Claude's cache mark on the last block", async () => {
    const { messages } = await sentFor([sending(PHOTO)], { model: { model: 'anthropic/claude-x' } });
    expect(messages[0].content).toEqual([
      text(PHOTO_NOTE),
      { ...image(PHOTO), cache_control: { type: 'ephemeral' } },
    ]);
  });
});

describe('Responses', () => {
  const { sentFor } = rigOf('openai');

  it("sends files in a user's message and in a call's output", async () => {
    const { input } = await sentFor([sending(REPORT), ...step(CHART)]);
    expect(input[0].content).toEqual([
      { type: 'input_text', text: REPORT_NOTE },
      {
        type: 'input_file',
        filename: 'report.pdf',
        file_data: `data:application/pdf;base64,${base64(REPORT)}`,
      },
    ]);
    expect(input[2].output).toEqual([
      { type: 'input_text', text: 'drawn' },
      { type: 'input_text', text: CHART_NOTE },
      { type: 'input_image', image_url: `data:image/png;base64,${base64(CHART)}`, detail: 'auto' },
    ]);
  });
});

describe('Messages', () => {
  const { sentFor } = rigOf('anthropic');
  const source = (file, media_type) => ({ type: 'base64', media_type, data: base64(file) });

  it("sends files in a user's message and in a tool's result", async () => {
    const { messages } = await sentFor([sending(REPORT, PHOTO), ...step(CHART)]);
    expect(messages[0].content).toEqual([
      text(REPORT_NOTE),
      { type: 'document', source: source(REPORT, 'application/pdf') },
      text(PHOTO_NOTE),
      { type: 'image', source: source(PHOTO, 'image/png') },
    ]);
    expect(messages[2].content[0].content).toEqual([
      text('drawn'),
      text(CHART_NOTE),
      { type: 'image', source: source(CHART, 'image/png') },
    ]);
  });
});

describe.each(Object.keys(PROTOCOLS))('%s', (provider) => {
  const { ask, ok, sentFor } = rigOf(provider);
  const pattern = (file) => new RegExp(base64(file).replaceAll('+', '\\+'));
  const history = [sending(PHOTO), assistant('A cat'), sending('Draw'), ...step(CHART)];

  it('sends a text file as text, read in its charset', async () => {
    expect(JSON.stringify(await sentFor([sending(PRICES)]))).toContain(
      '3 bytes.]\\n5 €\\n[End of file prices]',
    );
  });

  it('says that a file has been deleted', async () => {
    const sent = JSON.stringify(await sentFor(history, { files: new Map() }));
    expect(sent.match(/It has been deleted/g)).toHaveLength(2);
    expect(sent).not.toContain('base64');
  });

  it('sends a file of a leading system message in the first message', async () => {
    const sent = await sentFor([{ ...sending('The menu', PHOTO), role: 'system' }, sending('Hi')]);
    expect(JSON.stringify(sent.messages ?? sent.input)).toMatch(/\[System\] The menu.*base64.*"Hi"/);
  });

  it('keeps the newest file when the server cannot read an earlier one', async () => {
    const server = refusing(pattern(PHOTO), 'Could not process image', ok);
    const { reply, requests, sent } = await ask(server, { messages: history, files });
    expect([reply.text, requests.length]).toEqual(['Yes', 2]);
    expect(sent.text).toMatch(/File photo[^\]]*could not be read/);
    expect(sent.text).toMatch(pattern(CHART));
  });

  it.each([
    [400, 'Invalid value at 3'],
    [500, 'image input is not supported'],
  ])('answers without any file after %i "%s"', async (status, message) => {
    const { reply, sent } = await ask(refusing(/base64/, message, ok, status), { messages: history, files });
    expect(reply.text).toBe('Yes');
    expect(sent.text.match(/could not be read/g)).toHaveLength(2);
  });

  it('does not blame files for an outage or a wrong key', async () => {
    for (const status of [503, 401]) {
      const { requests } = await ask({ status, body: 'No' }, { messages: history, files });
      expect(requests).toHaveLength(1);
    }
  });
});

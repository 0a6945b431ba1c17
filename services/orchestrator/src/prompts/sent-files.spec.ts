import fc from 'fast-check';
import { filesOfParts, textOfParts } from '../messages/message';
import { fitHistory } from './context/fit-history';
import { historyTokens } from './context/sizes';
import { withSentFiles } from './sent-files';

const MIB = 1024 * 1024;
const file = (id, media_type = 'image/png', size = 10) => ({ id: String(id), media_type, size });
const sending = (...files): any => ({
  role: 'user',
  parts: files.map((each) => ({ type: 'file', file: each })),
});
const giving = (...files): any[] => [
  { role: 'assistant', parts: [{ type: 'call', id: 'c', name: 'draw', arguments: {} }] },
  { role: 'tool', parts: [{ type: 'result', callId: 'c', text: 'Drawn', files }] },
];
const model = (accepts?, provider = 'openai'): any => ({ provider, accepts });
const idsIn = (messages) => messages.flatMap(({ parts }) => filesOfParts(parts)).map(({ id }) => id);

it.each([
  [undefined, 'openai', []],
  [['image/*'], 'openai', ['png', 'tiff']],
  [['Application/PDF', 'text/csv'], 'openai-compatible', ['pdf', 'csv']],
  [['*/*'], 'anthropic', ['png', 'pdf', 'csv']],
])('a model that accepts %j on %s is sent %j', (accepts, provider, expected) => {
  const files = [
    file('png'),
    file('tiff', 'image/tiff'),
    file('pdf', 'application/pdf'),
    file('csv', 'text/csv; charset=utf-8'),
  ];
  expect(idsIn(withSentFiles([sending(...files)], model(accepts, provider)))).toEqual(expected);
  expect(idsIn(withSentFiles(giving(...files), model(accepts, provider)))).toEqual(expected);
});

it('gives the id, type and size of a file that is not sent', () => {
  const [asked, , result] = withSentFiles([sending(file('a')), ...giving(file('b'))], model());
  expect(textOfParts(asked.parts)).toBe('[File a: image/png, 10 bytes. You cannot see its content.]');
  expect(textOfParts(result.parts)).toBe('Drawn\n[File b: image/png, 10 bytes. You cannot see its content.]');
});

it('leaves out the oldest files in steps, so that most requests begin as the one before', () => {
  const history = Array.from({ length: 100 }, (_, index) => sending(file(index)));
  const firstSent = history.map(
    (_, last) => idsIn(withSentFiles(history.slice(0, last + 1), model(['*/*'])))[0],
  );
  expect([...new Set(firstSent)]).toEqual(['0', '11', '22', '33', '44', '55', '66', '77', '88']);
});

it('sends the newest files, within 20 and 25 MiB', () => {
  const sizes = fc.array(fc.array(fc.nat(25 * MIB), { minLength: 1, maxLength: 25 }), { minLength: 1 });
  fc.assert(
    fc.property(sizes, (groups) => {
      let count = 0;
      const history = groups.map((group) =>
        sending(...group.map((size) => file(count++, 'image/png', size >> (count % 9)))),
      );
      const sent = withSentFiles(history, model(['image/*'])).flatMap(({ parts }) => filesOfParts(parts));
      expect(sent.length).toBeGreaterThan(0);
      expect(sent.length).toBeLessThanOrEqual(20);
      expect(sent.reduce((sum, { size }) => sum + size, 0)).toBeLessThanOrEqual(25 * MIB);
      expect(sent.map(({ id }) => id)).toEqual(idsIn(history).slice(-sent.length));
    }),
    { seed: 1, numRuns: 100 },
  );
});

it('counts a text at the six bytes that JSON may need for each of its own', () => {
  const sent = (...sizes) =>
    idsIn(withSentFiles(giving(...sizes.map((size) => file(size, 'text/csv', size * MIB))), model(['*/*'])));
  expect([sent(4), sent(25), sent(3, 2)]).toEqual([['4'], [], ['2']]);
});

it("gives up older results' files for a small window, and keeps the newest message's", () => {
  const said = { role: 'user', parts: [{ type: 'text', text: 'Draw' }] };
  const history = [said, ...giving(file('old')), said, ...giving(file('later')), sending(file('new'))];
  const { messages } = fitHistory(history, [], 2500, new Set());
  expect(idsIn(messages)).toEqual(['new']);
  expect(historyTokens(messages)).toBeLessThanOrEqual(2500);
  expect(textOfParts(messages[2].parts)).toBe('Drawn\n[The rest was left out, for lack of room.]');
});

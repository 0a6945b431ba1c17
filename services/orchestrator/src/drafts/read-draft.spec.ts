import { readDraft } from './read-draft';

const description = 'Shows ```json {code}``` for a town';
const draft = JSON.stringify(
  { name: 'show', description, parameters: { type: 'object', properties: {} }, mock_output: { n: 1 } },
  null,
  2,
);
const fence = '```';

test.each([
  ['alone', draft],
  ['after reasoning', `<think>Perhaps {"name": 1}</think>Here: ${draft}`],
  ['between remarks with braces', `For {town}:\n${fence}json\n${draft}\n${fence}\nCall it with {"a": 1}.`],
  ['in a block with CRLF', `For {town}:\r\n${fence}\r\n${draft}\r\n${fence}\r\n`],
  ['in a block that is not closed', `For {town}:\n${fence}json\n${draft}`],
  ['on the line of its fences', `${fence}json${draft}${fence}`],
  ['before a block of something else', `${draft}\n${fence}sh\ntoolbus call show\n${fence}`],
])('a draft is read %s', async (_, reply) => {
  expect(await readDraft(reply)).toMatchObject({
    tool: { name: 'show', description, mock: { output: { n: 1 } } },
  });
});

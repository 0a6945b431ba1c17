import { spacedName, wordsOf } from './words';

it.each([
  [
    'list_pull_requests',
    'listPullRequests',
    'List.Pull-Request',
    'LIST_PULL_REQUESTS',
    'listing pulled requests',
  ],
  ['parse http urls', 'parseHTTPUrls', 'parse_HTTP_URLs'],
  ['s3 bucket', 'S3Bucket'],
  ['create repository', 'creates repositories', 'creating a repository', 'repository creation'],
  ['run search', 'running searches'],
  ['strasse cafe oresund', 'Straße Café Øresund', 'ＳＴＲＡＳＳＥ cafe\u0301 oresund'],
  ['github', 'GitHub'],
  ['οδος', 'ΟΔΌΣ'],
  ['天気', '東京の天気です'],
  ['날씨', '날씨를'],
  ['ガイド', 'ｶﾞｲﾄﾞ'],
])('finds the words of %j in other forms', (plain, ...forms) => {
  const wanted = wordsOf(plain).filter((word) => word !== 's3');
  expect(wanted).not.toEqual([]);
  for (const form of forms) expect(wordsOf(form)).toEqual(expect.arrayContaining(wanted));
});

it('keeps apart words that only look alike', () => {
  const words = ['status', 'state', 'string', 'str', 'address', 'add', 'feed', 'fee', 'दिन', 'दान'];
  expect(new Set(words.flatMap(wordsOf)).size).toBe(words.length);
});

it('spaces a name', () => {
  expect(spacedName('api.get_HTTPStatusV2')).toBe('api get HTTP Status V 2');
});

it('gives short words for any text', () => {
  const characters = [...'aeSsZ9_ .é\u0301ßǅ天のー한ไ\u0e48😀\0', '\ud800', 'ing'];
  let seed = 1;
  const below = (limit: number) => (seed = (seed * 48_271) % 2_147_483_647) % limit;
  for (let round = 0; round < 2000; round++) {
    const text = Array.from({ length: below(12) }, () =>
      characters[below(characters.length)]!.repeat(1 + below(2) * 50),
    );
    expect(wordsOf(text.join('')).filter((word) => word === '' || word.length > 256)).toEqual([]);
  }
});

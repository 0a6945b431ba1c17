const { randomBytes } = require('node:crypto');

/** Text that PostgreSQL cannot compress. */
const randomText = (length) => randomBytes(length).toString('base64url').slice(0, length);

/** As many of `itemOf(index)` as fit into `bytes`, with commas between them. */
function items(bytes, itemOf) {
  const list = [];
  for (let used = 0; (used += itemOf(list.length).length + 1) <= bytes;) list.push(itemOf(list.length));
  return list.join(',');
}

const listOf = (item) => (bytes) => `[${items(bytes, () => item)}]`;
const ESCAPES = String.raw`\"\\\n\u0000\u00e9\ud83d\ude00`;

/** Each gives a JSON value of about `bytes`, as text. `text` is the ordinary one that the others compare with. */
const SHAPES = {
  text: (bytes) => `"${randomText(bytes).replace(/[-_xyz]/g, ' ')}"`,
  objects: listOf('{}'),
  'integer-keys': listOf('{"2":1,"1":1}'),
  keys: (bytes) => `{${items(bytes, (index) => `"k${index}":1`)}}`,
  'descending-keys': (bytes) => `{${items(bytes, (index) => `"${9_999_999 - index}":1`)}}`,
  'big-numbers': listOf('12345678901234567890123'),
  'one-number': (bytes) => '7'.repeat(bytes),
  escapes: (bytes) => `"${ESCAPES.repeat(bytes / ESCAPES.length)}"`,
  nesting: listOf(`${'['.repeat(120)}${']'.repeat(120)}`),
};

module.exports = { randomText, SHAPES };

// Rankings that owe nothing to Toolbus. Each takes texts, and gives a function that scores them all for a query.

/** Okapi BM25 with Lucene's constants, on runs of letters and digits in lower case. */
function bm25(texts, { k1 = 1.2, b = 0.75 } = {}) {
  const tokensOf = (text) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const documents = texts.map(tokensOf);
  const meanLength = documents.flat().length / documents.length;
  return (query) => {
    const scores = documents.map(() => 0);
    for (const token of tokensOf(query)) {
      const counts = documents.map((tokens) => tokens.filter((each) => each === token).length);
      const having = counts.filter(Boolean).length;
      const idf = Math.log(1 + (documents.length - having + 0.5) / (having + 0.5));
      counts.forEach((count, index) => {
        scores[index] +=
          (idf * count * (k1 + 1)) / (count + k1 * (1 - b + (b * documents[index].length) / meanLength));
      });
    }
    return scores;
  };
}

/** By the cosine of embeddings, which the model gives with the length 1. */
async function cosine(texts, embed) {
  const vectors = await embed(texts);
  return async (query) => {
    const [wanted] = await embed([query]);
    return vectors.map((vector) => vector.reduce((sum, value, index) => sum + value * wanted[index], 0));
  };
}

/** The two usual texts for a function. */
const TEXTS = {
  'name and description': ({ name, description }) => `${name}: ${description}`,
  'with parameters': ({ name, description, parameters }) => `${name}: ${description} ${textOf(parameters)}`,
};

function textOf({ description = '', enum: choices = [], properties = {}, items }) {
  const members = Object.entries(properties).map(([name, schema]) => `${name} ${textOf(schema)}`);
  return [description, ...choices, ...members, items ? textOf(items) : ''].join(' ').trim();
}

module.exports = { bm25, cosine, TEXTS };

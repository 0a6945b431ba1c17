/** An embedding with a byte for each dimension, which takes a quarter of the memory and ranks almost alike. */
export interface Vector {
  values: Int8Array;
  norm: number;
}

export function toVector(embedding: number[]): Vector {
  const largest = Math.max(...embedding.map(Math.abs)) || 1;
  return vectorOf(Int8Array.from(embedding, (value) => Math.round((value / largest) * 127)));
}

export function vectorOf(values: Int8Array): Vector {
  return { values, norm: Math.sqrt(dotProduct(values, values)) };
}

/** The cosine, or NaN for vectors of different models. */
export function similarityOf(one: Vector, other: Vector): number {
  if (one.values.length !== other.values.length) return NaN;
  return dotProduct(one.values, other.values) / (one.norm * other.norm || 1);
}

function dotProduct(one: Int8Array, other: Int8Array): number {
  let sum = 0;
  for (let index = 0; index < one.length; index++) sum = (sum + one[index]! * other[index]!) | 0;
  return sum;
}

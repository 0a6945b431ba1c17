import { Readable } from 'node:stream';
import fc from 'fast-check';
import { inPieces } from './pieces';

test('any chunks give the same bytes, in full pieces and a last one that is not empty', async () => {
  const property = fc.asyncProperty(
    fc.array(fc.uint8Array({ maxLength: 40 })),
    fc.integer({ min: 1, max: 16 }),
    async (chunks, size) => {
      const pieces: Buffer[] = await Readable.from(inPieces(Readable.from(chunks), size)).toArray();
      const whole = Buffer.concat(chunks);
      const starts = Array.from({ length: Math.ceil(whole.length / size) }, (_, index) => index * size);
      expect(pieces).toEqual(starts.map((start) => whole.subarray(start, start + size)));
    },
  );
  await fc.assert(property, { seed: 1 });
});

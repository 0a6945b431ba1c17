import type { TokenCounts } from '../types';

/** Cached tokens are parts of the input, whatever a server claims. A count of none is left out. */
export function tokenCounts(input: number, output: number, cacheRead = 0, cacheWrite = 0): TokenCounts {
  const read = Math.min(cacheRead, input);
  const written = Math.min(cacheWrite, input - read);
  return {
    input_tokens: input,
    output_tokens: output,
    ...(read > 0 && { cache_read_tokens: read }),
    ...(written > 0 && { cache_write_tokens: written }),
  };
}

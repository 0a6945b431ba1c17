import type { Json } from '#json';
import type { WireRequest } from './wire-request';

/** Claude looks for an earlier cache entry only 20 blocks back from a mark. This leaves a margin. */
const LOOKBACK_BLOCKS = 15;

/** What to put in `cache_control`, if anything. A mark in the options sets how long entries live, and `null` turns marks off. */
export function cacheMarkOf({ options, workarounds }: WireRequest): Json | undefined {
  if (options.cache_control === null || workarounds.includes('omitCacheMarks')) return undefined;
  return options.cache_control ?? { type: 'ephemeral' };
}

/**
 * The indexes of the messages to mark: the newest, for the next request to find, and the end of the previous
 * request if that is too far back to be found. With those on the tools and the system text, that makes Claude's four.
 */
export function markedMessages({ messages, options }: WireRequest): number[] {
  const replyAt = messages.findLastIndex(({ role }) => role === 'assistant');
  const blocksSince = messages
    .slice(replyAt)
    .reduce(
      (count, message) =>
        count + (message.role === 'assistant' ? message.parts.length : (message.blocks?.length ?? 1)),
      0,
    );
  const previous = replyAt > 0 && blocksSince > LOOKBACK_BLOCKS ? [replyAt - 1] : [];
  // With a mark in the options, the API marks the newest message itself.
  return options.cache_control ? previous : [...previous, messages.length - 1];
}

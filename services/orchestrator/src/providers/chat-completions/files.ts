import type { ChatCompletionContentPart } from 'openai/resources/chat/completions';
import { blocksOfContent, contentOfBlocks, dataUrlOf, fileNameOf, isImage } from '../request/wire-files';
import type { WireBlock } from '../request/wire-files';
import { hasFiles, type WireMessage } from '../request/wire-message';
import type { WireRequest } from '../request/wire-request';

const AUDIO_FORMATS = new Map<string, 'wav' | 'mp3'>([
  ['audio/wav', 'wav'],
  ['audio/wave', 'wav'],
  ['audio/x-wav', 'wav'],
  ['audio/mpeg', 'mp3'],
  ['audio/mp3', 'mp3'],
]);

const HEADING: WireBlock = { type: 'text', text: '[Not from the user. The tools above gave these files.]' };

export function contentPart(block: WireBlock): ChatCompletionContentPart {
  if (block.type === 'text') return block;
  if (isImage(block)) return { type: 'image_url', image_url: { url: dataUrlOf(block) } };
  const format = AUDIO_FORMATS.get(block.mediaType);
  if (format) return { type: 'input_audio', input_audio: { data: block.base64, format } };
  return { type: 'file', file: { filename: fileNameOf(block), file_data: dataUrlOf(block) } };
}

/** A tool's message holds only text in this API, so a step's files follow its last result in a user's message. */
export function withFilesAfterResults(request: WireRequest): WireRequest {
  if (!request.messages.some(hasFiles)) return request;
  const messages: WireMessage[] = [];
  let moved: WireBlock[] = [];
  const addMoved = (said: WireBlock[]): void => {
    messages.push({ role: 'user', ...contentOfBlocks([HEADING, ...moved, ...said]) });
    moved = [];
  };
  for (const message of request.messages) {
    if (message.role === 'tool') {
      const blocks = blocksOfContent(message);
      // Each file takes its note along.
      moved.push(...blocks.filter((block, at) => block.type === 'file' || blocks[at + 1]?.type === 'file'));
      messages.push({ ...message, blocks: undefined });
    } else if (moved.length === 0) {
      messages.push(message);
    } else if (message.role === 'user') {
      addMoved([{ type: 'text', text: '[The user writes:]' }, ...blocksOfContent(message)]);
    } else {
      addMoved([]);
      messages.push(message);
    }
  }
  if (moved.length > 0) addMoved([]);
  return { ...request, messages };
}

import { newId } from '#contracts';
import { useFileStore } from './store-stage';
import { object } from '../agents/stage';

export const binary = { type: 'string', format: 'binary' };
export const text = (words: string) => ({ type: 'text', text: words });
export const filePart = ({ id }: { id: string }) => ({ type: 'file', file_id: id });
export const shownPart = ({ id, media_type, size, name }: any) => ({
  type: 'file',
  file_id: id,
  media_type,
  size,
  name,
});
export const pathOf = ({ conversation_id, id }: any) => `/v1/conversations/${conversation_id ?? id}`;
export const SEES_IMAGES = { accepts: ['image/*'] };

/** The bytes of each image in a request to the fake model, as text. */
export const imagesIn = (request: any): string[] =>
  request.messages
    .flatMap(({ content }: any) => (Array.isArray(content) ? content : []))
    .filter(({ type }: any) => type === 'image_url')
    .map(({ image_url }: any) => Buffer.from(image_url.url.split(',')[1], 'base64').toString());

export function useTurnsWithFiles() {
  const newStage = useFileStore();
  return async function stage() {
    const t = await newStage();
    return {
      ...t,
      image: (bytes: string, fields: { user?: string; name?: string } = {}) =>
        t.store(bytes, { id: newId(), media_type: 'image/png', ...fields }),
      /** The tool `draw`, whose nth reply is an image with the bytes `chart n`. */
      draw(fields: object = {}, before?: () => Promise<void>) {
        let count = 0;
        return t.tool('draw', fields, async () => {
          await before?.();
          return { headers: { 'content-type': 'image/png' }, body: Buffer.from(`chart ${++count}`) };
        });
      },
      /** The tool `upload`, which takes a `file`. */
      upload: (fields: object = {}) => t.tool('upload', { parameters: object({ file: binary }), ...fields }),
      held: async ({ conversation_id, id }: any): Promise<string[]> =>
        (await t.api.get(`/v1/files?conversation_id=${conversation_id ?? id}`)).data
          .map((file: any) => file.id)
          .sort(),
    };
  };
}

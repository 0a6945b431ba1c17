import { extensions } from 'mime-types';
import type { JsonEditor } from '#json';

const FILE_KEYS = new Set(['id', 'media_type', 'size', 'name']);

/**
 * Masks what stands for a file, but for its keys and a registered media type. Those echo nothing, and with
 * `image/[hidden]` a hidden `format=png` would keep the picture from its model.
 */
export function fileEditor(masking: JsonEditor): JsonEditor {
  const typeEditor: JsonEditor = {
    ...masking,
    string: (text) => (Object.hasOwn(extensions, text) ? text : masking.string!(text)),
  };
  return {
    ...masking,
    key: (key) => (FILE_KEYS.has(key) ? key : masking.key!(key)),
    child: (step) => (step === 'media_type' ? typeEditor : masking.child!(step)),
  };
}

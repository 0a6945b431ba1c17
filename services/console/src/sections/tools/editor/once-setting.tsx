import type { ReactNode } from 'react';
import { isIdempotent } from '#contracts';
import { OnceFields } from '../../../definitions/once-fields';
import type { Editor } from './use-editor';

export function OnceSetting({ editor: { form, body, patch, errorAt } }: { editor: Editor }): ReactNode {
  return (
    <OnceFields
      value={form.rest.once}
      isSuggested={!isIdempotent(body)}
      errorAt={errorAt}
      onChange={(once) => patch({ rest: { ...form.rest, once } })}
    />
  );
}

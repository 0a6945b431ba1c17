import type { ReactNode } from 'react';
import type { JsonObject } from '#json';
import { ValueFields } from '../../definitions/value-fields';
import type { Draft } from '../../kit';

export function VariablesEditor({ hint, draft }: { hint: string; draft: Draft<JsonObject> }): ReactNode {
  return (
    <>
      <p className="muted small">
        {hint} Prompts and tools read them as {'{vars.name}'}.
      </p>
      <ValueFields noun="variable" value={draft.value} onChange={draft.set} />
    </>
  );
}

export function variablesOf(given: JsonObject): JsonObject | undefined {
  return Object.keys(given).length > 0 ? given : undefined;
}

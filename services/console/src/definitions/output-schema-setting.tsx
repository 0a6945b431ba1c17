import type { ReactNode } from 'react';
import type { JsonObject } from '#json';
import { JsonSetting } from './json-setting';

interface OutputSchemaProps {
  value: JsonObject | undefined;
  error?: string;
  onChange: (value: JsonObject | undefined) => void;
}

export function OutputSchemaSetting({ error, ...setting }: OutputSchemaProps): ReactNode {
  return (
    <div className="stack tight">
      <JsonSetting
        label="Answer schema"
        hint="A JSON Schema. Leave it empty for an answer in words."
        {...setting}
      />
      <p className={error ? 'field-error' : 'field-hint'}>
        {error ?? 'With a schema, the answer is JSON that fits it. A model that misses is asked again.'}
      </p>
    </div>
  );
}

import { type ReactNode, useMemo } from 'react';
import { type Call, isFileId } from '#contracts';
import { isJsonObject, type Json, type JsonObject, ownValue } from '#json';
import { path, useGet } from '../../../api';
import { FileList } from '../../../files/file-list';
import { fieldsOf, type SchemaField } from '../../tools/forms/schema-fields';

export function ArgumentFiles({ call: { tool, tool_version, arguments: input } }: { call: Call }): ReactNode {
  return (
    tool_version !== null && (
      <InputFiles input={input} definition={path`/v1/tools/${tool}/versions/${tool_version}`} />
    )
  );
}

/** A file's id looks like any other UUID, so only the parameters, at the address `definition`, tell which is one. */
export function InputFiles({ input, definition }: { input: Json; definition: string }): ReactNode {
  const mayNameFile = useMemo(() => holdsId(input), [input]);
  const { parameters = {} } =
    useGet<{ parameters?: JsonObject }>(mayNameFile ? definition : undefined).data ?? {};
  return <FileList files={fileIdsIn(input, fieldsOf(parameters)).map((id) => ({ id }))} />;
}

function holdsId(value: Json): boolean {
  if (Array.isArray(value)) return value.some(holdsId);
  return isJsonObject(value) ? Object.values(value).some(holdsId) : isFileId(value);
}

function fileIdsIn(input: Json | undefined, fields: SchemaField[]): string[] {
  if (!isJsonObject(input)) return [];
  return fields.flatMap(({ name, kind, fields: inner }) => {
    const value = ownValue(input, name);
    if (kind !== 'file' && kind !== 'files') return fileIdsIn(value, inner);
    return (Array.isArray(value) ? value : [value]).filter(isFileId);
  });
}

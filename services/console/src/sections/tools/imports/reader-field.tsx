import type { ReactNode } from 'react';
import type { ToolImport } from '#contracts';
import type { Json } from '#json';
import { connectionNamesIn } from '#placeholders';
import { SearchField } from '../../../kit';

/** Whether a connection is sent with the request for the document, or for the server's tools. */
export function readsWithConnection(type: ToolImport['type'], settings: object): boolean {
  const {
    url = null,
    api_key = null,
    headers = null,
    document_headers = null,
  } = settings as Record<string, Json | undefined>;
  return connectionNamesIn(type === 'mcp' ? [url, api_key, headers] : [url, document_headers]).length > 0;
}

export function ReaderField(field: {
  value: string;
  error?: string;
  onChange: (user: string) => void;
}): ReactNode {
  return (
    <SearchField
      label="Read it as this user"
      type="text"
      mono
      hint="A user who has connected, unless the connector acts as your app. Their token is used only to read the source: each call has its own user's."
      {...field}
    />
  );
}

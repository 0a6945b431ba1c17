import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { type Query, readBlob } from '../api/client';
import { useAction } from '../api/queries';
import { Button, IconButton } from './button';

interface DownloadProps {
  label: string;
  /** A small button with only its icon. */
  compact?: boolean;
  path: string;
  query?: Query;
  fileName: string;
}

/** A plain link could not carry the key. The file holds the reply's own bytes. */
export function DownloadButton({ label, compact, path, query, fileName }: DownloadProps): ReactNode {
  const download = useAction(
    async () => {
      // A blob's address has the console's origin, so it must not have a type that a browser runs as a page.
      const bytes = await readBlob(path, 'application/octet-stream', { query });
      const href = URL.createObjectURL(bytes);
      Object.assign(document.createElement('a'), { href, download: fileName }).click();
      URL.revokeObjectURL(href);
    },
    { refresh: [] },
  );
  const shared = { icon: Download, busy: download.isPending, onClick: () => download.mutate() };
  return compact ? (
    <IconButton label={`Download ${label}`} size="small" {...shared} />
  ) : (
    <Button aria-label={`Download ${label}`} {...shared}>
      {label}
    </Button>
  );
}

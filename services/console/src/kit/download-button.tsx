import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { connected, open, type Query } from '../api/client';
import { useAction } from '../api/queries';
import { Button } from './button';

interface DownloadProps {
  label: string;
  path: string;
  query?: Query;
  fileName: string;
}

/** A plain link could not carry the key. The file holds the reply's own bytes. */
export function DownloadButton({ label, path, query, fileName }: DownloadProps): ReactNode {
  const download = useAction(
    async () => {
      const response = await open('GET', path, undefined, { query });
      const href = URL.createObjectURL(await connected(response.blob()));
      Object.assign(document.createElement('a'), { href, download: fileName }).click();
      URL.revokeObjectURL(href);
    },
    { refresh: [] },
  );
  return (
    <Button
      icon={Download}
      busy={download.isPending}
      aria-label={`Download ${label}`}
      onClick={() => download.mutate()}
    >
      {label}
    </Button>
  );
}

import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useCallback, useState } from 'react';
import { bareMediaType, type FileSummary } from '#contracts';
import { messageOf, path } from '../api';
import { readBlob } from '../api/client';
import { Button, Dialog, Loading } from '../kit';
import { dataUrlOf } from './data-url';
import styles from './files.module.css';
import { nameOf, SVG } from './media-types';

/** How long the bytes stay in memory after the picture has left the page. */
const KEPT_MS = 30_000;

/** A blob's address has the console's origin, where an SVG opened in a tab would be a page. A data URL has no origin. */
async function readPicture({ id, media_type }: FileSummary, signal: AbortSignal): Promise<Blob | string> {
  const blob = await readBlob(path`/v1/files/${id}/content`, bareMediaType(media_type), { signal });
  return blob.type === SVG ? dataUrlOf(blob) : blob;
}

/** Only for a type that `isPicture`. */
export function Picture({ file }: { file: FileSummary }): ReactNode {
  const [isEnlarged, setEnlarged] = useState(false);
  const [isBroken, setBroken] = useState(false);
  const { data, error, refetch } = useQuery({
    queryKey: ['picture', file.id],
    queryFn: ({ signal }) => readPicture(file, signal),
    staleTime: 'static',
    gcTime: KEPT_MS,
  });
  const name = nameOf(file);
  if (isBroken) return <p className={styles.fault}>This cannot be shown as a picture.</p>;
  if (error) {
    return (
      <p className={styles.fault}>
        {messageOf(error)}
        <Button size="small" onClick={() => void refetch()}>
          Try again
        </Button>
      </p>
    );
  }
  if (!data) return <Loading />;
  return (
    <>
      <button type="button" className={styles.picture} title="Enlarge" onClick={() => setEnlarged(true)}>
        <Image source={data} alt={name} onError={() => setBroken(true)} />
      </button>
      <Dialog open={isEnlarged} onOpenChange={setEnlarged} size="wide" title={name}>
        <div className={styles.enlarged} role="group" aria-label="The picture" tabIndex={0}>
          <Image source={data} alt={name} />
        </div>
      </Dialog>
    </>
  );
}

function Image({
  source,
  ...image
}: {
  source: Blob | string;
  alt: string;
  onError?: () => void;
}): ReactNode {
  const show = useCallback(
    (element: HTMLImageElement) => {
      const address = typeof source === 'string' ? source : URL.createObjectURL(source);
      element.src = address;
      return () => URL.revokeObjectURL(address);
    },
    [source],
  );
  return <img ref={show} {...image} />;
}

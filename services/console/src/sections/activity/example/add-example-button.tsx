import { Lightbulb } from 'lucide-react';
import { lazy, type ReactNode, Suspense, useState } from 'react';
import type { Call } from '#contracts';
import { useCan } from '../../../api';
import { Button, Dialog, ErrorState } from '../../../kit';
import { useExampleSources } from './use-example-sources';

// It brings the code editor, which is large.
const ExampleDialog = lazy(async () => ({ default: (await import('./example-dialog')).ExampleDialog }));

export function AddExampleButton({ call }: { call: Call }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const { data, error, refetch } = useExampleSources(call, isOpen);
  if (!useCan('define') || call.tool_version === null) return null;
  return (
    <>
      <Button icon={Lightbulb} busy={isOpen && !data && !error} onClick={() => setOpen(true)}>
        Add as example
      </Button>
      <Dialog open={isOpen && !data && Boolean(error)} onOpenChange={setOpen} title="Add as example">
        <ErrorState error={error} onRetry={refetch} />
      </Dialog>
      <Suspense>{isOpen && data && <ExampleDialog sources={data} onClose={() => setOpen(false)} />}</Suspense>
    </>
  );
}

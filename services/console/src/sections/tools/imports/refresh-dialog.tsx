import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useId, useState } from 'react';
import type { OpenApiSettings, ToolImport, ToolImportReport } from '#contracts';
import { api, path, useAction } from '../../../api';
import { Button, Dialog, ErrorNotice, Loaded } from '../../../kit';
import { TOOL_PATHS } from '../links';
import { DocumentField, type DocumentFile } from './document-field';
import { ImportReport } from './import-report';
import { ReaderField, readsWithConnection } from './reader-field';

interface RefreshDialogProps {
  source: ToolImport;
  /** Opens its settings, from where it is imported again. */
  onEdit: () => void;
  onClose: () => void;
}

export function RefreshDialog({ source, onEdit, onClose }: RefreshDialogProps): ReactNode {
  const [file, setFile] = useState<DocumentFile>();
  const [user, setUser] = useState('');
  const needsFile = source.settings.url === undefined;
  const isReady = !needsFile || file !== undefined;
  const refresh = (dry_run: boolean): Promise<ToolImportReport> =>
    api.post(path`/v1/imports/${source.name}/refresh`, {
      document: file?.text,
      user: user || undefined,
      dry_run,
    });

  const preview = useQuery({
    queryKey: ['refresh-preview', useId(), file?.text, user],
    queryFn: () => refresh(true),
    enabled: isReady,
    staleTime: Infinity,
    gcTime: 0,
  });
  const applying = useAction(() => refresh(false), {
    refresh: TOOL_PATHS,
    inlineError: true,
    done: `${source.name} refreshed`,
    onSuccess: onClose,
  });

  return (
    <Dialog
      open
      size="wide"
      onOpenChange={onClose}
      title={`Refresh ${source.name}`}
      description="Only what the source has changed is applied. Your own edits stay."
      footer={
        <>
          <Button onClick={onClose}>Cancel</Button>
          {(preview.error ?? preview.data?.refusal ?? applying.error) && (
            <Button onClick={onEdit}>Import it again</Button>
          )}
          <Button
            variant="primary"
            disabled={!preview.data || preview.data.refusal !== undefined}
            busy={applying.isPending}
            onClick={() => applying.mutate()}
          >
            Apply
          </Button>
        </>
      }
    >
      {needsFile && <DocumentField file={file} onChange={setFile} />}
      {readsWithConnection(source.type, source.settings) && <ReaderField value={user} onChange={setUser} />}
      <ErrorNotice error={applying.error} />
      {isReady && (
        <Loaded query={preview}>
          {(report) => <ImportReport report={report} rules={(source.settings as OpenApiSettings).rules} />}
        </Loaded>
      )}
    </Dialog>
  );
}

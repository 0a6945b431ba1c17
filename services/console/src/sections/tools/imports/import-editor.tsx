import { ScanSearch } from 'lucide-react';
import { type ComponentProps, type ReactNode, useRef, useState } from 'react';
import type { ToolImport, ToolImportReport } from '#contracts';
import { api, fieldError, useAction } from '../../../api';
import { ConflictDialog } from '../../../definitions/conflict-dialog';
import { named } from '../../../definitions/library';
import { Button, Card, DraftNotice, Empty, ErrorNotice, KeyValueEditor, Segmented } from '../../../kit';
import { formatCountOf, TextArea, TextField, toast, useDraft } from '../../../kit';
import { Disclosure } from '../disclosure';
import { refusalOf } from '../forms/faults';
import { TOOL_PATHS } from '../links';
import styles from '../tools.module.css';
import { DocumentField, type DocumentFile } from './document-field';
import { differ, type ImportForm, importFormOf, requestOf } from './import-form';
import { ImportReport } from './import-report';
import { ReaderField, readsWithConnection } from './reader-field';
import { RuleFields } from './rule-fields';
import { SecretField } from './secret-field';

const TYPES = [
  { value: 'openapi', label: 'OpenAPI' },
  { value: 'mcp', label: 'MCP server' },
] as const;

const RARE_FIELDS = ['prefix', 'include', 'exclude', 'base_url', 'headers', 'document_headers', 'security'];

interface ImportEditorProps {
  saved?: ToolImport;
  taken: string[];
  /** Reads the imports again. */
  readAll: () => Promise<ToolImport[]>;
  onClose: () => void;
}

interface Submission {
  form: ImportForm;
  /** What the edits began from. */
  base: ImportForm;
  file?: DocumentFile;
}

export function ImportEditor({ saved, taken, readAll, onClose }: ImportEditorProps): ReactNode {
  const draft = useDraft(saved ? `import.${saved.name}` : 'new-import', importFormOf(saved));
  const [file, setFile] = useState<DocumentFile>();
  const [theirs, setTheirs] = useState<ImportForm>();
  const outcome = useRef<HTMLDivElement>(null);
  const form = draft.value;
  const isOpenApi = form.type === 'openapi';

  async function send(sent: Submission, dry_run: boolean): Promise<ToolImportReport> {
    // Only a preview checks, since the list shows the name once an import has been made whose reply was lost.
    if (dry_run && !saved && taken.includes(sent.form.name))
      throw refusalOf([
        {
          field: 'name',
          message: 'is taken by another import. To import that again, choose Change settings beside it',
        },
      ]);
    if (saved) {
      // An import has no versions, so the settings themselves show whether somebody else has saved.
      const current = importFormOf(named(await readAll(), saved.name) ?? saved);
      const isKnown = [sent.base, sent.form].some((known) => !differ(known, current));
      if (!isKnown) {
        setTheirs(current);
        throw new Error('Nothing was imported, because somebody else has changed the settings.');
      }
    }
    return api.post(`/v1/imports/${sent.form.type}`, { ...requestOf(sent.form, sent.file?.text), dry_run });
  }
  const previewing = useAction((sent: Submission) => send(sent, true), {
    refresh: [],
    inlineError: true,
    // The form may be longer than the window, or stand above the preview.
    onSuccess: () => outcome.current?.scrollIntoView(),
  });
  const importing = useAction((sent: Submission) => send(sent, false), {
    refresh: TOOL_PATHS,
    inlineError: true,
    onSuccess({ tools }) {
      toast(`Imported ${formatCountOf(tools.length, 'tool')}`);
      draft.discard();
      onClose();
    },
  });

  /** Only what has been previewed can be imported. */
  function forgetPreview(): void {
    previewing.reset();
    importing.reset();
  }
  function patch(fields: Partial<ImportForm>): void {
    forgetPreview();
    draft.patch(fields);
  }

  function previewMerged(merged: ImportForm, base: ImportForm): void {
    draft.rebase(merged, base, null);
    setTheirs(undefined);
    forgetPreview();
    previewing.mutate({ form: merged, base, file });
  }

  const report = previewing.data;
  const error = previewing.error ?? importing.error;
  const text = (
    key: 'name' | 'url' | 'base_url' | 'api_key' | 'user' | 'prefix' | 'include' | 'exclude',
  ): Pick<ComponentProps<typeof TextField>, 'value' | 'error' | 'onChange'> => ({
    value: form[key] ?? '',
    error: fieldError(error, key),
    onChange: (value) => patch({ [key]: value }),
  });
  const pairs = (
    key: 'headers' | 'document_headers' | 'security',
  ): Omit<ComponentProps<typeof KeyValueEditor>, 'label' | 'noun'> => ({
    pairs: form[key],
    valuePlaceholder: '{secrets.NAME} or {connections.NAME}',
    errorOf: (name) => fieldError(error, `${key}.${name}`),
    onChange: (next) => patch({ [key]: next }),
  });

  const types = !saved && (
    <Segmented<ImportForm['type']>
      label="Source"
      options={TYPES}
      value={form.type}
      onChange={(type) => patch({ type })}
    />
  );
  const confirm = report && (
    <Button
      variant="primary"
      disabled={report.refusal !== undefined || report.tools.length === 0}
      busy={importing.isPending}
      onClick={() => importing.mutate(previewing.variables!)}
    >
      Import {formatCountOf(report.tools.length, 'tool')}
    </Button>
  );

  return (
    <>
      <DraftNotice draft={draft} />
      {theirs && (
        <ConflictDialog
          name={theirs.name}
          conflict={{
            base: draft.readBase(),
            mine: form,
            theirs,
            saveLabel: 'Preview both',
            save: (merged) => previewMerged(merged as unknown as ImportForm, theirs),
            dismiss: () => setTheirs(undefined),
          }}
        />
      )}
      <div className={styles.halves}>
        <Card title={saved ? `Import ${saved.name}` : 'New import'} actions={types}>
          <form
            className="stack"
            noValidate
            onSubmit={(event) => {
              event.preventDefault();
              if (!previewing.isPending) previewing.mutate({ form, base: draft.readBase(), file });
            }}
          >
            {!saved && (
              <TextField
                label="Name"
                mono
                autoFocus
                placeholder="shop"
                hint="It starts each tool's name."
                {...text('name')}
              />
            )}
            <div className="stack tight">
              <TextField
                label={isOpenApi ? 'URL of the document' : 'URL of the server'}
                mono
                disabled={isOpenApi && file !== undefined}
                placeholder={isOpenApi ? 'https://example.com/openapi.yaml' : 'https://example.com/mcp'}
                {...text('url')}
              />
              {isOpenApi && (
                <DocumentField
                  file={file}
                  error={fieldError(error, 'document')}
                  onChange={(next) => {
                    forgetPreview();
                    setFile(next);
                  }}
                />
              )}
            </div>
            <SecretField {...text('api_key')} />
            {readsWithConnection(form.type, form) && <ReaderField {...text('user')} />}
            <RuleFields
              rules={form.rules ?? []}
              hasMethods={isOpenApi}
              error={error}
              onChange={(rules) => patch({ rules })}
            />
            <Disclosure
              title="Filters, headers and names"
              reveal={saved !== undefined || RARE_FIELDS.some((field) => fieldError(error, field))}
            >
              <div className="columns">
                <TextArea
                  label="Include only"
                  optional
                  mono
                  rows={2}
                  placeholder="tag:orders"
                  {...text('include')}
                />
                <TextArea
                  label="Exclude"
                  optional
                  mono
                  rows={2}
                  placeholder="DELETE *"
                  {...text('exclude')}
                />
              </div>
              <p className="field-hint">
                One on each line: an id, GET /path or tag:name. * stands for any text.
              </p>
              <TextField
                label="Prefix for the tools' names"
                mono
                {...text('prefix')}
                value={form.prefix ?? `${form.name}_`}
              />
              <KeyValueEditor label="Headers for every call" noun="header" {...pairs('headers')} />
              {isOpenApi && (
                <>
                  <TextField
                    label="Base URL"
                    optional
                    mono
                    hint="In place of the document's server."
                    {...text('base_url')}
                  />
                  <KeyValueEditor
                    label="Credentials by security scheme"
                    noun="scheme"
                    hint="For an OAuth scheme, give {connections.NAME}. An empty value meets the scheme and sends nothing."
                    {...pairs('security')}
                  />
                  <KeyValueEditor
                    label="Headers for fetching the document"
                    noun="document header"
                    {...pairs('document_headers')}
                  />
                </>
              )}
            </Disclosure>
            <div className="row between">
              <Button onClick={onClose}>Cancel</Button>
              <Button type="submit" variant={report ? 'secondary' : 'primary'} busy={previewing.isPending}>
                Preview
              </Button>
            </div>
          </form>
        </Card>
        <div ref={outcome} className={styles.outcome}>
          <Card title="What would be imported" actions={confirm}>
            <ErrorNotice error={error} />
            {report ? (
              <ImportReport report={report} rules={form.rules?.map(({ settings }) => settings)} />
            ) : (
              <Empty icon={ScanSearch} title={previewing.isPending ? 'Reading the source' : 'Preview first'}>
                A preview lists each tool, and each operation that is skipped with the reason. It saves
                nothing.
              </Empty>
            )}
          </Card>
        </div>
      </div>
    </>
  );
}

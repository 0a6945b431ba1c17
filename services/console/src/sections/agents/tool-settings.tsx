import { type ReactNode, useState } from 'react';
import type { Tool, ToolEntry } from '#contracts';
import { path, useAll, useCan } from '../../api';
import { Editable } from '../../definitions/editable';
import { unlessEmpty } from '../../definitions/emptiness';
import { isImplicit, type Library, named } from '../../definitions/library';
import { CancelOrSubmit, Dialog, ErrorNotice, SelectField, useOpenCopy } from '../../kit';
import type { FullEntry } from './agent-edits';
import { EntryOverrides } from './entry-overrides';

interface ToolSettingsProps {
  library: Library;
  entry: FullEntry;
  onApply: (entry: ToolEntry) => void;
  onClose: () => void;
}

/** An agent's pin and overrides for one tool. */
export function ToolSettings({ library, entry: given, onApply, onClose }: ToolSettingsProps): ReactNode {
  const [entry, setEntry] = useState(given);
  useOpenCopy();
  const patch = (fields: Partial<FullEntry>): void => setEntry((now) => ({ ...now, ...fields }));
  const newest = named(library.tools, entry.name);
  const versions = useAll<Tool>(path`/v1/tools/${entry.name}/versions`, {
    enabled: Boolean(newest) && !isImplicit(newest),
  });
  const tool = versions.data?.find(({ version }) => version === entry.version) ?? newest;

  function apply(): void {
    const { name, ...settings } = entry;
    onApply(unlessEmpty(settings) ? entry : name);
    onClose();
  }

  const footer = useCan('define') && <CancelOrSubmit onCancel={onClose}> Apply</CancelOrSubmit>;
  return (
    <Dialog
      open
      size="side"
      title={entry.name}
      description="These settings hold for this agent only."
      footer={footer}
      onOpenChange={onClose}
      onSubmit={apply}
    >
      <ErrorNotice error={versions.error} />
      <Editable>
        <EntryOverrides value={entry} tool={tool} onChange={patch}>
          <SelectField
            label="Version"
            value={String(entry.version ?? '')}
            options={[
              { value: '', label: 'Follow the newest' },
              ...(versions.data ?? []).map(({ version }) => ({
                value: String(version),
                label: `Version ${version}`,
              })),
            ]}
            onChange={(version) => patch({ version: Number(version) || undefined })}
          />
        </EntryOverrides>
      </Editable>
    </Dialog>
  );
}

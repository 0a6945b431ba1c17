import { Plus, RefreshCw, Settings2, Wrench, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import type { Tool, ToolEntry } from '#contracts';
import { path, useAll, useCan, useReach } from '../../api';
import { unlessEmpty } from '../../definitions/emptiness';
import { named } from '../../definitions/library';
import { Picker } from '../../definitions/picker';
import { Badge, Button, ButtonLink, CopyButton, Empty, IconButton, toast } from '../../kit';
import { toolLink } from '../tools/links';
import { type AgentBody, type FullEntry, fullEntry, newerVersion } from './agent-edits';
import type { AgentProps } from './agent-props';
import styles from './agents.module.css';
import { ToolSettings } from './tool-settings';

interface ToolListProps extends AgentProps {
  /** The list's place in the agent, as a refusal names it. */
  field: string;
  entries: ToolEntry[] | undefined;
  /** The tools that cannot be added, because the same step offers them already. */
  taken: readonly string[];
  withEntries: (entries: ToolEntry[] | undefined) => AgentBody;
}

export function ToolList({
  editing,
  library,
  field,
  entries = [],
  taken,
  withEntries,
}: ToolListProps): ReactNode {
  const [isAdding, setAdding] = useState(false);
  const [opened, setOpened] = useState<number>();
  const canDefine = useCan('define');
  const { wholeTenant } = useReach();
  const set = (next: ToolEntry[]): void => editing.draft.set(withEntries(next));
  const remove = (what: string, rest: ToolEntry[]): void =>
    editing.remove(`Removed ${what}.`, withEntries(unlessEmpty(rest)));

  function updateAll(): void {
    const newer = entries.map((entry) => newerVersion(entry, library.tools));
    const count = newer.filter(Boolean).length;
    if (count === 0) return toast('Every tool is at its newest version');
    set(
      entries.map((entry, index) => (newer[index] ? { ...fullEntry(entry), version: newer[index] } : entry)),
    );
    toast(`Updated ${count} of ${entries.length}. Save to apply.`);
  }

  return (
    <div className="stack tight">
      {entries.length === 0 ? (
        <p className="muted">No tools yet.</p>
      ) : (
        <ul className={styles.rows}>
          {entries.map((entry, index) => {
            const { name, version, ...overrides } = fullEntry(entry);
            const tool = named(library.tools, name);
            const newer = newerVersion(entry, library.tools);
            const error = editing.errorOf(`${field}[${index}]`);
            return (
              <li key={name}>
                <div className="grow">
                  <div className="row wrap">
                    <Link className={`strong truncate ${styles.name}`} to={toolLink(name)}>
                      {name}
                    </Link>
                    {!tool &&
                      (wholeTenant ? (
                        <Badge tone="danger">Missing</Badge>
                      ) : (
                        <Badge>Hidden from your key</Badge>
                      ))}
                    {version && (
                      <Badge
                        tone={newer ? 'warning' : 'neutral'}
                      >{`Version ${version}${newer ? ` of ${newer}` : ''}`}</Badge>
                    )}
                    {unlessEmpty(overrides) && <Badge tone="accent">Adjusted</Badge>}
                  </div>
                  <p className="muted small truncate">
                    {overrides.description ??
                      (newer ? <PinnedDescription name={name} version={version} /> : tool?.description)}
                  </p>
                  {error && <p className="field-error">{error}</p>}
                </div>
                <IconButton
                  label={`Settings of ${name}`}
                  icon={Settings2}
                  size="small"
                  onClick={() => setOpened(index)}
                />
                <CopyButton label={`Copy the name ${name}`} text={name} />
                {canDefine && (
                  <IconButton
                    label={`Remove ${name}`}
                    icon={X}
                    size="small"
                    onClick={() => remove(name, entries.toSpliced(index, 1))}
                  />
                )}
              </li>
            );
          })}
        </ul>
      )}
      {canDefine && (
        <div className="row wrap">
          <Button size="small" icon={Plus} onClick={() => setAdding(true)}>
            Add tool
          </Button>
          <span className="grow" />
          {entries.length > 0 && (
            <>
              <Button
                size="small"
                variant="ghost"
                icon={RefreshCw}
                title="Move each pin to its tool's newest version"
                onClick={updateAll}
              >
                Update all
              </Button>
              <Button size="small" variant="ghost" onClick={() => remove('all tools of the list', [])}>
                Remove all
              </Button>
            </>
          )}
        </div>
      )}
      {isAdding && (
        <Picker
          title="Add a tool"
          items={library.tools.filter(({ name }) => !taken.includes(name))}
          empty={
            <Empty
              icon={Wrench}
              title="No tool is left to add"
              action={<ButtonLink to="/tools/new">New tool</ButtonLink>}
            >
              Your edits here are kept while you make one.
            </Empty>
          }
          onPick={(name) => set([...entries, name])}
          onClose={() => setAdding(false)}
        />
      )}
      {opened !== undefined && entries[opened] && (
        <ToolSettings
          library={library}
          entry={fullEntry(entries[opened])}
          onApply={(entry) => set(entries.with(opened, entry))}
          onClose={() => setOpened(undefined)}
        />
      )}
    </div>
  );
}

function PinnedDescription({ name, version }: Pick<FullEntry, 'name' | 'version'>): ReactNode {
  const versions = useAll<Tool>(path`/v1/tools/${name}/versions`);
  return versions.data?.find((one) => one.version === version)?.description;
}

import { ArrowUp, Asterisk, Plus, Settings2, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { type AgentToolEntry, isToolPattern } from '#contracts';
import { stringifyJson } from '#json';
import { useCan } from '../../api';
import { unlessEmpty } from '../../definitions/emptiness';
import { ToolPicker } from '../../definitions/tool-picker';
import { Button, CopyButton, IconButton, toast } from '../../kit';
import { type AgentBody, allEntriesOf, entryNames, fullEntry } from './agent-edits';
import type { AgentProps } from './agent-props';
import styles from './agents.module.css';
import { NamedSummary, PatternSummary } from './entry-summaries';
import { PatternSettings } from './pattern-settings';
import { remainingUses } from './tool-references';
import { ToolSettings } from './tool-settings';
import { UpdateAllButton } from './update-all-button';

interface ToolListProps extends AgentProps {
  /** The list's place in the agent, as a refusal names it. */
  field: string;
  entries: AgentToolEntry[] | undefined;
  /** For a list that takes no patterns. */
  namedOnly?: boolean;
  /** The tools that cannot be added, because the same step offers them already. */
  taken: readonly string[];
  withEntries: (entries: AgentToolEntry[] | undefined) => AgentBody;
}

export function ToolList({
  editing,
  library,
  field,
  entries = [],
  namedOnly,
  taken,
  withEntries,
}: ToolListProps): ReactNode {
  const [adding, setAdding] = useState<'tool' | 'pattern'>();
  const [opened, setOpened] = useState<{ index: number; entry: AgentToolEntry }>();
  const canDefine = useCan('define');
  const set = (next: AgentToolEntry[]): void => editing.draft.set(withEntries(next));

  function remove(what: string, rest: AgentToolEntry[]): void {
    const after = withEntries(unlessEmpty(rest));
    const gone = entryNames(entries).filter((name) => !entryNames(rest).includes(name));
    editing.remove([`Removed ${what}.`, ...remainingUses(after, gone, library.tools)].join(' '), after);
  }

  function close(): void {
    setAdding(undefined);
    setOpened(undefined);
  }

  function settingsOf({ index, entry }: NonNullable<typeof opened>): ReactNode {
    const shared = {
      library,
      onApply(next: AgentToolEntry) {
        // An editor without edits follows what a colleague saves, also under this dialog.
        if (stringifyJson(entries[index] ?? null) === stringifyJson(entry)) set(entries.with(index, next));
        else toast.error('Nothing was applied, because somebody else has changed this entry. Open it again.');
      },
      onClose: close,
    };
    return isToolPattern(entry) ? (
      <PatternSettings pattern={entry} {...shared} />
    ) : (
      <ToolSettings entry={fullEntry(entry)} {...shared} />
    );
  }

  return (
    <div className="stack tight">
      {entries.length === 0 ? (
        <p className="muted">No tools yet.</p>
      ) : (
        <ul className={styles.rows}>
          {entries.map((entry, index) => {
            const label = isToolPattern(entry) ? entry.match : fullEntry(entry).name;
            const error = editing.errorOf(`${field}[${index}]`);
            const earlier = isToolPattern(entry) ? entries.slice(0, index).findLastIndex(isToolPattern) : -1;
            return (
              <li key={isToolPattern(entry) ? `pattern ${index}` : label}>
                <div className="grow">
                  {isToolPattern(entry) ? (
                    <PatternSummary pattern={entry} tools={library.tools} />
                  ) : (
                    <NamedSummary entry={entry} tools={library.tools} />
                  )}
                  {error && <p className="field-error">{error}</p>}
                </div>
                {canDefine && earlier >= 0 && (
                  <IconButton
                    label={`Apply ${label} earlier`}
                    icon={ArrowUp}
                    size="small"
                    onClick={() => set(entries.toSpliced(index, 1).toSpliced(earlier, 0, entry))}
                  />
                )}
                <IconButton
                  label={`Settings of ${label}`}
                  icon={Settings2}
                  size="small"
                  onClick={() => setOpened({ index, entry })}
                />
                {!isToolPattern(entry) && <CopyButton label={`Copy the name ${label}`} text={label} />}
                {canDefine && (
                  <IconButton
                    label={`Remove ${label}`}
                    icon={X}
                    size="small"
                    onClick={() => remove(label, entries.toSpliced(index, 1))}
                  />
                )}
              </li>
            );
          })}
        </ul>
      )}
      {entries.length > 1 && entries.some(isToolPattern) && (
        <p className="field-hint">Patterns apply from top to bottom, and then the named tools.</p>
      )}
      {canDefine && (
        <div className="row wrap">
          <Button size="small" icon={Plus} onClick={() => setAdding('tool')}>
            Add tool
          </Button>
          {!namedOnly && (
            <Button size="small" icon={Asterisk} onClick={() => setAdding('pattern')}>
              Add pattern
            </Button>
          )}
          <span className="grow" />
          <div className="row">
            {(entries.length > 0 || (field === 'tools' && allEntriesOf(editing.draft.value).length > 0)) && (
              <UpdateAllButton editing={editing} library={library} />
            )}
            {entries.length > 0 && (
              <Button size="small" variant="ghost" onClick={() => remove('all tools of the list', [])}>
                Remove all
              </Button>
            )}
          </div>
        </div>
      )}
      {adding === 'tool' && (
        <ToolPicker
          title="Add a tool"
          taken={taken}
          onPick={(name) => set([...entries, name])}
          onClose={close}
        />
      )}
      {adding === 'pattern' && (
        <PatternSettings
          library={library}
          onApply={(pattern) => set([...entries, pattern])}
          onClose={close}
        />
      )}
      {opened !== undefined && settingsOf(opened)}
    </div>
  );
}

import { type ReactNode, useState } from 'react';
import type { Plugin, Tool } from '#contracts';
import { useCan } from '../../api';
import type { Library } from '../../definitions/library';
import { type Described, matching } from '../../definitions/picker';
import { DRAGGED_TYPE } from '../../graph/canvas';
import { TextField } from '../../kit';
import { ICONS } from './workflow-graph';
import styles from './workflows.module.css';

/** A `plugin` is a tool of the catalogue that is not installed yet. */
export type ItemKind = keyof typeof ICONS;

export function readDragged(dragged: string): { kind: ItemKind; name: string } | undefined {
  const [kind = '', name] = dragged.split(' ');
  return name && Object.hasOwn(ICONS, kind) ? { kind: kind as ItemKind, name } : undefined;
}

const WAIT = { name: 'wait', description: 'Pauses for a while, or until a time.' };

interface PaletteProps {
  library: Library;
  plugins: readonly Plugin[];
  onAdd: (kind: ItemKind, name: string) => void;
}

export function Palette({ library, plugins, onAdd }: PaletteProps): ReactNode {
  const [search, setSearch] = useState('');
  const canDefine = useCan('define');
  const runs = ({ target }: Tool, builtin: string): boolean =>
    target?.type === 'builtin' && target.name === builtin;
  const uninstalled = plugins
    .flatMap(({ tools }) => tools)
    .filter(({ name }) => !library.tools.some((tool) => runs(tool, name)));
  const groups: [ItemKind, string, Described[]][] = [
    ['wait', 'Timing', matching([WAIT], search)],
    ['tool', 'Your tools', matching(library.tools, search)],
    ['model', 'Models', matching(library.models, search)],
    ['agent', 'Agents', matching(library.agents, search)],
    ['plugin', 'Plugins to install', matching(uninstalled, search)],
  ];
  const shown = groups.filter(([, , items]) => items.length > 0);
  return (
    <section className={styles.palette} aria-label="Nodes to add">
      <TextField
        label="Search nodes"
        hideLabel
        placeholder="Search nodes"
        value={search}
        onChange={setSearch}
      />
      {search && shown.length === 0 && <p className="muted small">Nothing matches.</p>}
      {shown.map(([kind, title, items]) => {
        const Icon = ICONS[kind];
        return [
          <h2 key={title}>{title}</h2>,
          ...items.map(({ name, description }) => (
            <button
              key={`${kind} ${name}`}
              type="button"
              className={styles.item}
              aria-label={kind === 'wait' ? 'Add a wait' : `Add the ${kind} ${name}`}
              title={description ? `${name}: ${description.slice(0, 300)}` : name}
              disabled={!canDefine}
              draggable={canDefine}
              onDragStart={({ dataTransfer }) => dataTransfer.setData(DRAGGED_TYPE, `${kind} ${name}`)}
              onClick={() => onAdd(kind, name)}
            >
              <Icon />
              <span className="truncate">{name}</span>
            </button>
          )),
        ];
      })}
    </section>
  );
}

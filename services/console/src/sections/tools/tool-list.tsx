import { SearchX, Wrench } from 'lucide-react';
import { type ReactNode, useDeferredValue, useMemo, useState } from 'react';
import type { Tool } from '#contracts';
import { useCan } from '../../api';
import { tagsOf, useTools } from '../../definitions/library';
import { matching } from '../../definitions/picker';
import {
  Badge,
  ButtonLink,
  type Column,
  Empty,
  Loaded,
  LongTable,
  RelativeTime,
  SelectField,
  TextField,
} from '../../kit';
import { Allowance, FullPlanNotice } from './allowance';
import { ModeBadge, TARGET_LABELS } from './labels';
import { toolLink } from './links';
import styles from './tools.module.css';

const TAGS_SHOWN = 4;

const COLUMNS: Column<Tool>[] = [
  { header: 'Name', width: '24%', cell: ({ name }) => <span className={styles.toolName}>{name}</span> },
  {
    header: 'Description',
    cell: ({ description, tags }) => (
      <>
        <span className={`muted ${styles.clamped}`}>{description}</span>
        <Tags tags={tags} />
      </>
    ),
  },
  { header: 'Source', width: 100, cell: ({ target }) => (target ? TARGET_LABELS[target.type] : '–') },
  { header: 'Mode', width: 90, cell: (tool) => <ModeBadge tool={tool} /> },
  { header: 'Version', width: 80, align: 'right', cell: ({ version }) => version },
  {
    header: 'Changed',
    width: 140,
    align: 'right',
    cell: ({ created_at }) => <RelativeTime time={created_at} />,
  },
];

export function ToolList(): ReactNode {
  const tools = useTools();
  const [search, setSearch] = useState('');
  const [tag, setTag] = useState('');
  const tags = useMemo(() => tagsOf(tools.data ?? []), [tools.data]);
  const sought = useDeferredValue(search);

  return (
    <>
      <div className="row between wrap">
        <div className="row wrap">
          <div className={styles.search}>
            <TextField
              label="Search tools"
              hideLabel
              type="search"
              placeholder="Search tools"
              value={search}
              onChange={setSearch}
            />
          </div>
          {tags.length > 0 && (
            <div className={styles.tagFilter}>
              <SelectField
                label="Tag"
                hideLabel
                options={[{ value: '', label: 'All tags' }, ...tags]}
                value={tag}
                onChange={setTag}
              />
            </div>
          )}
        </div>
        <Allowance />
      </div>
      <FullPlanNotice />
      <Loaded query={tools}>
        {(all) => (
          <LongTable
            label="Tools"
            columns={COLUMNS}
            rows={matching(tag ? all.filter((tool) => tool.tags?.includes(tag)) : all, sought, Infinity)}
            rowKey={({ name }) => name}
            rowLink={({ name }) => toolLink(name)}
            empty={all.length > 0 ? <Empty icon={SearchX} title="No tool matches" /> : <NoTools />}
          />
        )}
      </Loaded>
    </>
  );
}

function Tags({ tags = [] }: { tags?: string[] }): ReactNode {
  if (tags.length === 0) return null;
  return (
    <span className={styles.tags} title={tags.join(', ')}>
      {tags.slice(0, TAGS_SHOWN).map((tag) => (
        <Badge key={tag}>
          <span className="truncate">{tag}</span>
        </Badge>
      ))}
      {tags.length > TAGS_SHOWN && <Badge>+{tags.length - TAGS_SHOWN}</Badge>}
    </span>
  );
}

function NoTools(): ReactNode {
  const actions = useCan('define') && (
    <>
      <ButtonLink to="/tools/new" variant="primary">
        Create a tool
      </ButtonLink>
      <ButtonLink to="/tools?tab=catalog">Browse the catalogue</ButtonLink>
    </>
  );
  return (
    <Empty icon={Wrench} title="No tools yet" action={actions}>
      A tool lets a model call your webhook, a flow or an API.
    </Empty>
  );
}

import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Search, SearchX } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Agent, ToolMatch } from '#contracts';
import { api, useAll } from '../../../api';
import { Card, type Column, Empty, Loaded, SearchField, SelectField, Table } from '../../../kit';
import { toolLink } from '../links';
import styles from '../tools.module.css';

const SCORE = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

const COLUMNS: Column<ToolMatch>[] = [
  { header: 'Name', width: '36%', cell: ({ name }) => <span className={styles.toolName}>{name}</span> },
  {
    header: 'Description',
    cell: ({ description }) => <span className={`muted ${styles.clamped}`}>{description}</span>,
  },
  { header: 'Score', width: 70, align: 'right', cell: ({ score }) => SCORE.format(score) },
];

export function SearchTrial(): ReactNode {
  const [query, setQuery] = useState('');
  const [agent, setAgent] = useState('');
  const agents = useAll<Agent>('/v1/agents').data ?? [];
  const isAsked = query.trim() !== '';
  const matches = useQuery({
    queryKey: ['/v1/tool-search', query, agent],
    queryFn: ({ signal }) =>
      api.post<{ data: ToolMatch[] }>('/v1/tool-search', { query, agent: agent || undefined }, { signal }),
    enabled: isAsked,
    placeholderData: keepPreviousData,
    refetchOnWindowFocus: false,
  });
  return (
    <Card
      title="Try a search"
      description="The same ranking finds tools for an agent whose pattern searches."
    >
      <div className="columns">
        <SearchField label="What is needed" placeholder="Close an issue" value={query} onChange={setQuery} />
        <SelectField
          label="Among"
          options={[
            { value: '', label: 'All tools' },
            ...agents.map(({ name }) => ({ value: name, label: `The tools of ${name}` })),
          ]}
          value={agent}
          onChange={setAgent}
        />
      </div>
      {isAsked ? (
        <Loaded query={matches}>
          {({ data }) => (
            <Table
              label="Best matches"
              columns={COLUMNS}
              rows={data}
              rowKey={({ name }) => name}
              rowLink={({ name }) => toolLink(name)}
              empty={<Empty icon={SearchX} title="No tool fits" />}
            />
          )}
        </Loaded>
      ) : (
        <Empty icon={Search} title="Write what a user might ask">
          Names, descriptions and parameters count. No tool is called.
        </Empty>
      )}
    </Card>
  );
}

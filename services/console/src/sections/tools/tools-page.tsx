import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { useSearchParams } from 'react-router';
import { useCan, useReach } from '../../api';
import { ButtonLink, Page, Tabs } from '../../kit';
import { Catalogue } from './catalogue';
import { ImportList } from './imports/import-list';
import { McpGuide } from './mcp-guide';
import { EmbeddingSettings } from './search/embedding-settings';
import { SearchTrial } from './search/search-trial';
import { ToolList } from './tool-list';

/** The tab is in the query, because any path here could be the name of a tool. */
export function ToolsPage(): ReactNode {
  const [search, setSearch] = useSearchParams();
  const { wholeTenant } = useReach();
  const searching = (
    <div className="split">
      <SearchTrial />
      {wholeTenant && <EmbeddingSettings />}
    </div>
  );
  const tabs = [
    { value: 'yours', label: 'Your tools', content: <ToolList /> },
    ...(wholeTenant
      ? [
          { value: 'catalog', label: 'Catalogue', content: <Catalogue /> },
          { value: 'imports', label: 'Imports', content: <ImportList /> },
        ]
      : []),
    { value: 'search', label: 'Search', content: searching },
    { value: 'mcp', label: 'MCP', content: <McpGuide /> },
  ];
  const create = useCan('define') && (
    <ButtonLink to="/tools/new" variant="primary" icon={Plus}>
      New tool
    </ButtonLink>
  );
  return (
    <Page title="Tools" actions={create}>
      <Tabs
        label="Tools"
        tabs={tabs}
        value={tabs.find(({ value }) => value === search.get('tab'))?.value ?? 'yours'}
        onChange={(tab) => setSearch(tab === 'yours' ? {} : { tab })}
      />
    </Page>
  );
}

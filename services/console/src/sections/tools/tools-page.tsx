import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { useSearchParams } from 'react-router';
import { useCan, useReach } from '../../api';
import { ButtonLink, Page, Tabs } from '../../kit';
import { Catalogue } from './catalogue';
import { ImportList } from './imports/import-list';
import { ToolList } from './tool-list';

/** The tab is in the query, because any path here could be the name of a tool. */
export function ToolsPage(): ReactNode {
  const [search, setSearch] = useSearchParams();
  const tabs = [
    { value: 'yours', label: 'Your tools', content: <ToolList /> },
    { value: 'catalog', label: 'Catalogue', content: <Catalogue /> },
    { value: 'imports', label: 'Imports', content: <ImportList /> },
  ];
  const { wholeTenant } = useReach();
  const create = useCan('define') && (
    <ButtonLink to="/tools/new" variant="primary" icon={Plus}>
      New tool
    </ButtonLink>
  );
  return (
    <Page title="Tools" actions={create}>
      {wholeTenant ? (
        <Tabs
          label="Tools"
          tabs={tabs}
          value={tabs.find(({ value }) => value === search.get('tab'))?.value ?? 'yours'}
          onChange={(tab) => setSearch(tab === 'yours' ? {} : { tab })}
        />
      ) : (
        <ToolList />
      )}
    </Page>
  );
}

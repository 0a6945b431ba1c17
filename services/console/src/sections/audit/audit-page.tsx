import { ScrollText, SearchX } from 'lucide-react';
import { type ComponentProps, type ReactNode, useId } from 'react';
import type { ApiKey, AuditEntry } from '#contracts';
import { useAll, usePages } from '../../api';
import { Button, DownloadButton, Empty, type Option, Page, SearchField, SelectField } from '../../kit';
import { shortId } from '../activity/calls/summaries';
import { useFilters } from '../activity/use-filters';
import { AuditTable } from './audit-table';
import styles from './audit.module.css';

export function AuditPage(): ReactNode {
  const { values, isFiltered, set, clear } = useFilters(
    'action',
    'target',
    'key_id',
    'actor',
    'user',
    'from',
    'to',
  );
  const entries = usePages<AuditEntry>('/v1/audit', { query: values });
  const keys = useAll<ApiKey>('/v1/keys').data ?? [];
  const actionsId = useId();
  const { rows = [] } = entries;
  const bound = (
    name: keyof typeof values,
  ): Pick<ComponentProps<typeof SearchField>, 'value' | 'onChange'> => ({
    value: values[name],
    onChange: (value) => set(name, value),
  });

  const actions = (
    <>
      {isFiltered && (
        <Button variant="ghost" onClick={clear}>
          Clear filters
        </Button>
      )}
      <DownloadButton label="CSV" path="/v1/audit/csv" query={values} fileName="audit.csv" />
    </>
  );
  const empty = isFiltered ? (
    <Empty icon={SearchX} title="No entry matches these filters">
      Each must match the whole value.
    </Empty>
  ) : (
    <Empty icon={ScrollText} title="No entries yet" />
  );
  return (
    <Page
      title="Audit"
      description="Who changed, decided or erased what. No key can change this log."
      actions={actions}
    >
      <div className={styles.filters} role="search">
        <SearchField label="Action" placeholder="tools.save" list={actionsId} {...bound('action')} />
        <SearchField label="Target" placeholder="Name or id" {...bound('target')} />
        <SelectField label="Key" options={keyOptionsOf(keys, rows)} {...bound('key_id')} />
        <SearchField label="Person" placeholder="Their name" {...bound('actor')} />
        <SearchField label="User" placeholder="User's id" {...bound('user')} />
        <SearchField label="First day" type="date" {...bound('from')} />
        <SearchField label="Last day" type="date" {...bound('to')} />
        <datalist id={actionsId}>
          {[...new Set(rows.map(({ action }) => action))].sort().map((action) => (
            <option key={action} value={action} />
          ))}
        </datalist>
      </div>
      <AuditTable list={entries} empty={empty} />
    </Page>
  );
}

/** A revoked key is known only from its entries. */
function keyOptionsOf(keys: ApiKey[], entries: AuditEntry[]): Option[] {
  const names = new Map([
    ...entries.flatMap(({ key_id, key_name }) => (key_id ? [[key_id, key_name] as const] : [])),
    ...keys.map(({ id, name }) => [id, name] as const),
  ]);
  return [
    { value: '', label: 'All keys' },
    ...[...names].map(([value, name]) => ({ value, label: name ?? shortId(value) })),
  ];
}

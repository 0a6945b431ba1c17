import { type LucideIcon, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link, useNavigate, useSearchParams } from 'react-router';
import { useAll, useCan } from '../api';
import {
  Badge,
  Button,
  type Column,
  Empty,
  Loaded,
  Notice,
  Page,
  RelativeTime,
  Table,
  useDraftNames,
} from '../kit';
import styles from './definitions.module.css';
import { type Kind, pageOf, sectionOf, type Versioned } from './kinds';
import { named, namesOf, type WITH_DRAFTS } from './library';
import { NameDialog } from './name-dialog';
import type { NameRule } from './names';

/** A name of dots alone would be read as a step in the address. */
export const NEW_NAME = {
  pattern: '^(?!\\.\\.?$)[A-Za-z0-9_.-]{1,128}$',
  description: 'letters, digits, "_", "-" and ".", up to 128',
};

const NAMING = { rule: NEW_NAME, hint: 'Your code calls it by this name, which cannot be changed later.' };

export const DESCRIPTION_COLUMN: Column<{ description?: string }> = {
  header: 'Description',
  cell: ({ description }) => <span className={`muted truncate ${styles.summary}`}>{description}</span>,
};

interface ListPageProps<D> {
  kind: Kind;
  icon: LucideIcon;
  /** Explains this kind of definition. */
  explanation: string;
  columns: readonly Column<D>[];
  naming?: { rule: NameRule; hint: string };
  /** Where the list is read. Default: that of the kind. */
  path?: string;
  query?: typeof WITH_DRAFTS;
  /** Below the list. */
  children?: ReactNode;
}

/** With `?new`, it asks for a new one's name at once. */
export function ListPage<D extends Versioned>(props: ListPageProps<D>): ReactNode {
  const { kind, icon, explanation, columns, naming = NAMING, path = `/v1/${kind}s`, query, children } = props;
  const title = sectionOf(kind).label;
  const list = useAll<D>(path, { query });
  const [search] = useSearchParams();
  const [isNaming, setNaming] = useState(search.has('new'));
  const navigate = useNavigate();
  const create = useCan('define') && (
    <Button variant="primary" icon={Plus} onClick={() => setNaming(true)}>
      New {kind}
    </Button>
  );
  const allColumns: Column<D>[] = [
    { header: 'Name', cell: ({ name }) => name },
    ...columns,
    {
      header: 'Version',
      align: 'right',
      cell: ({ version, draft }) => (draft ? <Badge tone="accent">Draft {version}</Badge> : version),
    },
    { header: 'Changed', align: 'right', cell: ({ created_at }) => <RelativeTime time={created_at} /> },
  ];
  const drafts = useDraftNames(`${kind}.`);

  function unsaved(rows: D[]): ReactNode {
    return drafts
      .filter((name) => !named(rows, name))
      .map((name) => (
        <Notice key={name} tone="accent">
          The {kind} <Link to={`${pageOf(kind, name)}?new`}>{name}</Link> is not saved. Its edits are kept in
          this browser.
        </Notice>
      ));
  }

  return (
    <Page title={title} actions={create}>
      <Loaded query={list}>
        {(rows) => (
          <>
            {unsaved(rows)}
            <Table
              label={title}
              rows={rows}
              columns={allColumns}
              rowKey={({ name }) => name}
              rowLink={({ name }) => pageOf(kind, name)}
              empty={
                <Empty icon={icon} title={`No ${kind}s yet`} action={create}>
                  {explanation}
                </Empty>
              }
            />
            {children}
            {create && isNaming && (
              <NameDialog
                title={`New ${kind}`}
                action="Continue"
                {...naming}
                taken={namesOf(rows)}
                onClose={() => setNaming(false)}
                onName={(name) => void navigate(`${pageOf(kind, name)}?new`)}
              />
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

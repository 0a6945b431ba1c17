import { type ReactNode, useMemo } from 'react';
import { Link } from 'react-router';
import type { Tool, ToolEntry, ToolPattern } from '#contracts';
import { path, useGet, useReach } from '../../api';
import { unlessEmpty } from '../../definitions/emptiness';
import { isImplicit, named, namesOf } from '../../definitions/library';
import { Badge, formatCountOf } from '../../kit';
import { toolLink } from '../tools/links';
import { type FullEntry, fullEntry, newerVersion, toolsMatching } from './agent-edits';
import styles from './agents.module.css';

const SAMPLE_NAMES = 5;

export function NamedSummary({ entry, tools }: { entry: ToolEntry; tools: Tool[] }): ReactNode {
  const { name, version, ...overrides } = fullEntry(entry);
  const { wholeTenant } = useReach();
  const tool = named(tools, name);
  const newer = newerVersion(entry, tools);
  return (
    <>
      <div className="row wrap">
        {isImplicit(tool) ? (
          <>
            <span className="strong">{name}</span>
            <Badge>Built in</Badge>
          </>
        ) : (
          <Link className={`strong truncate ${styles.name}`} to={toolLink(name)}>
            {name}
          </Link>
        )}
        {!tool && (wholeTenant ? <Badge tone="danger">Missing</Badge> : <Badge>Hidden from your key</Badge>)}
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
    </>
  );
}

function PinnedDescription({ name, version }: Pick<FullEntry, 'name' | 'version'>): ReactNode {
  return useGet<Tool>(path`/v1/tools/${name}/versions/${version!}`).data?.description;
}

export function PatternSummary({ pattern, tools }: { pattern: ToolPattern; tools: Tool[] }): ReactNode {
  const { match, search, approval, ...overrides } = pattern;
  const matched = useMemo(() => toolsMatching(pattern, tools), [pattern, tools]);
  return (
    <>
      <div className="row wrap">
        <span className="strong mono truncate">{match}</span>
        <Badge tone={matched.length > 0 ? 'neutral' : 'warning'}>
          {formatCountOf(matched.length, 'tool')}
        </Badge>
        {search !== undefined && <Badge>{search ? 'Searched' : 'Always offered'}</Badge>}
        {approval && <Badge tone="warning">Needs approval</Badge>}
        {unlessEmpty(overrides) && <Badge tone="accent">Adjusted</Badge>}
      </div>
      <p className="muted small truncate">
        {namesOf(matched.slice(0, SAMPLE_NAMES)).join(', ')}
        {matched.length > SAMPLE_NAMES && ', …'}
      </p>
    </>
  );
}

import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { type Agent, isToolPattern, type Workflow } from '#contracts';
import { ownValue } from '#json';
import { useAll, useReach } from '../../../api';
import { pageOf } from '../../../definitions/kinds';
import { namesOf } from '../../../definitions/library';
import { parametersOf } from '../../../definitions/parameters';
import { faultOfValue } from '../../../definitions/typed-text';
import { Notice } from '../../../kit';
import { allEntriesOf, fullEntry } from '../../agents/agent-edits';
import { leftoversOf } from './parameter-references';
import { fitsRows } from './parameter-rows';
import type { Editor } from './use-editor';

/** Marks what still names a parameter that has gone, in the tool and in its users, and a default of another type. */
export function ParameterNotices({ editor: { body, saved, inherited } }: { editor: Editor }): ReactNode {
  const schema = inherited ?? body.parameters;
  if (!fitsRows(schema)) return null;
  const declared = namesOf(parametersOf(schema));
  const lost = namesOf(parametersOf(saved?.parameters)).filter((name) => !declared.includes(name));
  // An open schema takes arguments that it does not list.
  const isOpen = Boolean(schema.additionalProperties ?? schema.patternProperties);
  const leftovers = leftoversOf(body, declared).filter(({ name }) => !isOpen || lost.includes(name));
  const misfits = parametersOf(schema).flatMap(({ name, declared: own }) => {
    const value = ownValue(body.inputs, name)?.default ?? undefined;
    const fault = faultOfValue(value, { schema: own, placeholders: true });
    return fault ? `The default of ${name}, under Settings, ${fault}.` : [];
  });
  return (
    <>
      {misfits.length > 0 && <Notice tone="warning">{misfits.join(' ')}</Notice>}
      {leftovers.length > 0 && (
        <Notice tone="warning">
          {leftovers
            .map(({ place, name }) => `${place} names “${name}”, which is not a parameter.`)
            .join(' ')}
        </Notice>
      )}
      {saved && lost.length > 0 && <UsesOfLost tool={saved.name} lost={lost} />}
    </>
  );
}

function UsesOfLost({ tool, lost }: { tool: string; lost: string[] }): ReactNode {
  const agents = useAll<Agent>('/v1/agents').data ?? [];
  const workflows = useAll<Workflow>('/v1/workflows', { enabled: useReach().workflows }).data ?? [];
  const lostAmong = (objects: (object | undefined)[]): string[] =>
    lost.filter((name) => objects.some((given) => given && Object.hasOwn(given, name)));
  const uses = [
    ...agents.map((agent) => {
      const entries = allEntriesOf(agent)
        .flatMap((entry) => (isToolPattern(entry) ? [] : fullEntry(entry)))
        .filter(({ name, version }) => name === tool && !version);
      return {
        kind: 'agent' as const,
        name: agent.name,
        names: lostAmong(entries.map(({ inputs }) => inputs)),
      };
    }),
    ...workflows.map(({ name, nodes }) => {
      const own = nodes.filter((node) => node.tool === tool);
      return { kind: 'workflow' as const, name, names: lostAmong(own.map((node) => node.arguments)) };
    }),
  ].filter(({ names }) => names.length > 0);
  if (uses.length === 0) return null;
  return (
    <Notice tone="warning">
      {uses.map(({ kind, name, names }) => (
        <span key={`${kind} ${name}`}>
          The {kind} <Link to={pageOf(kind, name)}>{name}</Link> still sets {names.join(', ')}.{' '}
        </span>
      ))}
      Change that too, or the tool will not get the value.
    </Notice>
  );
}

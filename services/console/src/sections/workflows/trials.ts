import { useState } from 'react';
import { useSearchParams } from 'react-router';
import { awaitsPerson, type Call, type NodeProgress, type WorkflowRun } from '#contracts';
import { type Json, type JsonObject, ownValue, withoutKeys } from '#json';
import { path, useAll, useCan, useGet } from '../../api';

/** What a run or a test is given. `nodes` has the outputs that a test assumes. */
export interface Given {
  input?: JsonObject;
  variables?: JsonObject;
  nodes?: JsonObject;
}

export interface Watched {
  run?: WorkflowRun;
  error: unknown;
}

export interface Trials {
  given: Given;
  give(more: Given): void;
  /** For whom a run or a test is made. Empty for nobody. */
  user: string;
  setUser: (user: string) => void;
  /** The run of the whole workflow that the canvas shows. Its id is in the address. */
  watched: Watched;
  watch(run: WorkflowRun | undefined): void;
  /** Each node's last test. */
  tests: ReadonlyMap<string, WorkflowRun>;
  keepTest(node: string, run: WorkflowRun): void;
  /** For a node that is removed or now does something else: what it gave before no longer says what it gives. */
  forget(node: string): void;
  rename(node: string, id: string): void;
  /** What the node has given, in its last test or else in the run. */
  outputOf(node: string): Json | undefined;
}

/** A run is not told when a call starts and says `queued` until it ends, so the status is taken from the call. */
function useStartedCalls(run: WorkflowRun | undefined): WorkflowRun | undefined {
  const isQueued = ({ status }: NodeProgress): boolean => status === 'queued';
  const nodes = Object.values(run?.nodes ?? {});
  const { data: calls = [] } = useAll<Call>('/v1/calls', {
    // A loop's calls may be thousands.
    query: {
      conversation_id: run?.conversation_id,
      status: nodes.some(({ items }) => items) ? 'running' : undefined,
    },
    enabled: useCan('read') && nodes.some(isQueued),
  });
  const started = new Set(
    calls.flatMap(({ id, status }) => (status === 'queued' || awaitsPerson(status) ? [] : [id])),
  );
  const shown = (node: NodeProgress): NodeProgress =>
    isQueued(node) && started.has(node.call_id ?? '') ? { ...node, status: 'running' } : node;
  // An ended run must stay the same object, as an effect keeps it.
  if (!run || run.finished_at) return run;
  return {
    ...run,
    nodes: Object.fromEntries(Object.entries(run.nodes).map(([id, node]) => [id, shown(node)])),
  };
}

/** A key that may not read keeps the reply that it got. */
export function useWatched(id: string | undefined, known: WorkflowRun | undefined): Watched {
  const first = known?.id === id ? known : undefined;
  const isRead = useCan('read') && id;
  const { data, error } = useGet<WorkflowRun>(isRead ? path`/v1/workflow-runs/${id}` : undefined);
  return { run: useStartedCalls(data ?? first), error };
}

export function useTrials(): Trials {
  const [given, setGiven] = useState<Given>({});
  const [user, setUser] = useState('');
  const [tests, setTests] = useState<ReadonlyMap<string, WorkflowRun>>(new Map());
  const [known, setKnown] = useState<WorkflowRun>();
  const [search, setSearch] = useSearchParams();
  const watched = useWatched(search.get('run') ?? undefined, known);
  /** For each forgotten node, the run that was shown then. */
  const [outdated, setOutdated] = useState<ReadonlyMap<string, string | undefined>>(new Map());

  function forget(node: string): void {
    setTests((before) => new Map([...before].filter(([id]) => id !== node)));
    setGiven((before) => ({ ...before, nodes: withoutKeys(before.nodes ?? {}, [node]) }));
    setOutdated((before) => new Map(before).set(node, watched.run?.id));
  }

  return {
    given,
    give: (more) => setGiven((before) => ({ ...before, ...more })),
    user,
    setUser,
    watched,
    watch(run) {
      setKnown(run);
      setSearch(run ? { run: run.id } : {}, { replace: true });
    },
    tests,
    keepTest: (node, run) => setTests((before) => new Map(before).set(node, run)),
    forget,
    rename(node, id) {
      const test = tests.get(node);
      const progress = ownValue(test?.nodes, node);
      forget(node);
      // A loop's items are read under the id that it had in the test.
      if (test?.finished_at && progress && !progress.items)
        setTests((before) => new Map(before).set(id, { ...test, nodes: { [id]: progress } }));
    },
    outputOf: (node) =>
      [tests.get(node), outdated.get(node) === watched.run?.id ? undefined : watched.run]
        .map((run) => ownValue(run?.nodes, node))
        .find((progress) => progress?.status === 'succeeded')?.output,
  };
}

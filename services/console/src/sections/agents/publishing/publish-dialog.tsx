import { useQueryClient } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { type Agent, etagOf, type SuiteSummary } from '#contracts';
import { api, hasCode, path, useAction, useAll } from '../../../api';
import { readCurrent } from '../../../definitions/conditional-save';
import { Differences } from '../../../definitions/differences';
import { bodyOf, resourceOf } from '../../../definitions/kinds';
import { named, namesOf, useAgentVersion } from '../../../definitions/library';
import { CancelOrSubmit, Card, Dialog, ErrorNotice, Loaded, Notice, SelectField, toast } from '../../../kit';
import { SuiteResult } from './suite-result';

/** The paths of what the dialog shows, which a refusal may prove out of date. */
const SHOWN = /^\/v1\/(agents|suite)/;

interface PublishProps {
  name: string;
  version: number;
  serving: Agent | undefined;
  hasEdits: boolean;
  onClose: () => void;
}

/** Makes a draft or an earlier version serve. Whether a suite allows that is for the server to say. */
export function PublishDialog({ name, version, hasEdits, onClose, ...props }: PublishProps): ReactNode {
  // A refresh must not swap the difference that somebody is about to agree to.
  const [serving, setServing] = useState(props.serving);
  const queries = useQueryClient();
  const candidate = useAgentVersion(name, version);
  const allSuites = useAll<SuiteSummary>('/v1/suite-summaries');
  const suites = allSuites.data?.filter(({ agent }) => agent === name);
  const isRollback = candidate.data?.draft !== true && version < (serving?.version ?? 0);
  const [chosen, setChosen] = useState<string>();
  // Going back is often urgent, and to a version that has served already.
  const usual = isRollback
    ? undefined
    : (suites?.find(({ case_count }) => case_count > 0) ?? suites?.[0])?.name;
  const suite = named(suites ?? [], chosen ?? usual);

  const publish = useAction(
    async () => {
      // The condition makes sure that the difference shown is the one that takes effect.
      const condition = serving ? { ifMatch: etagOf(serving) } : { ifNoneMatch: '*' as const };
      try {
        return await api.post<Agent>(
          path`/v1/agents/${name}/publish`,
          { version, suite: suite?.name },
          condition,
        );
      } catch (error) {
        await queries.invalidateQueries({ predicate: ({ queryKey }) => SHOWN.test(String(queryKey[0])) });
        if (!hasCode(error, 'version_conflict')) throw error;
        setServing(await readCurrent<Agent>(resourceOf('agent', name)));
        throw new Error(
          'Nothing was published, because the serving version has changed. Check the difference again.',
          { cause: error },
        );
      }
    },
    {
      refresh: ['/v1/agents'],
      inlineError: true,
      onSuccess(published) {
        toast(`Version ${published.version} now serves`);
        onClose();
      },
    },
  );

  const isReady = candidate.data !== undefined && suites !== undefined;
  const footer = (
    <CancelOrSubmit onCancel={onClose} busy={publish.isPending} disabled={!isReady}>
      {isRollback ? 'Roll back' : 'Publish'}
    </CancelOrSubmit>
  );
  return (
    <Dialog
      open
      size="wide"
      title={`${isRollback ? 'Roll back to' : 'Publish'} version ${version} of ${name}`}
      description={`It will answer the next turns${serving ? `, in place of version ${serving.version}` : ''}.`}
      footer={footer}
      onOpenChange={onClose}
      onSubmit={() => isReady && publish.mutate()}
    >
      <div
        ref={(element) => void (publish.error && element?.scrollIntoView({ block: 'nearest' }))}
        hidden={!publish.error}
      >
        <ErrorNotice error={publish.error} />
      </div>
      {hasEdits && <Notice tone="warning">Your unsaved edits are no part of this version.</Notice>}
      <Loaded query={{ ...allSuites, data: suites }}>
        {(own) =>
          own.length === 0 ? (
            <Notice>
              No suite tests this agent. Press “Save as test” on one of its conversations to start one.
            </Notice>
          ) : (
            <Card title="Test">
              <SelectField
                label="Only if it has passed"
                value={suite?.name ?? ''}
                options={[...namesOf(own), { value: '', label: 'No suite: go ahead untested' }]}
                onChange={(choice) => {
                  setChosen(choice);
                  publish.reset();
                }}
              />
              {suite && candidate.data && (
                <SuiteResult key={suite.name} suite={suite} agent={candidate.data} onRun={publish.reset} />
              )}
            </Card>
          )
        }
      </Loaded>
      <Card title={serving ? `Difference from version ${serving.version}` : 'The first version to serve'}>
        <Loaded query={candidate}>
          {(agent) => <Differences before={serving ? bodyOf(serving) : {}} after={bodyOf(agent)} />}
        </Loaded>
      </Card>
    </Dialog>
  );
}

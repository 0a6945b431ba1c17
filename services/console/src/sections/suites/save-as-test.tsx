import { useQueryClient } from '@tanstack/react-query';
import { FlaskConical } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Suite, SuiteSummary } from '#contracts';
import { api, hasCode, path, useAll, useCan } from '../../api';
import { resourceOf } from '../../definitions/kinds';
import { namesOf } from '../../definitions/library';
import { NEW_NAME } from '../../definitions/list-page';
import { faultOfName, freeName } from '../../definitions/names';
import {
  Button,
  ButtonLink,
  Dialog,
  FormDialog,
  FormSelect,
  FormText,
  Loaded,
  Notice,
  useForm,
} from '../../kit';
import { type History, useHistory } from '../activity/history/use-history';
import { caseLink } from './links';

const TITLE = 'Save as test';
/** No name has a space. */
const NEW_SUITE = { value: ' ', label: 'A new suite…' };

export function SaveAsTestButton({ conversationId }: { conversationId: string }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  if (!useCan('define')) return null;
  return (
    <>
      <Button icon={FlaskConical} onClick={() => setOpen(true)}>
        {TITLE}
      </Button>
      {isOpen && <SaveAsTestDialog conversationId={conversationId} onClose={() => setOpen(false)} />}
    </>
  );
}

interface DialogProps {
  conversationId: string;
  onClose: () => void;
}

function SaveAsTestDialog({ conversationId, onClose }: DialogProps): ReactNode {
  const history = useHistory(conversationId);
  const suites = useAll<SuiteSummary>('/v1/suite-summaries');
  const [saved, setSaved] = useState<Suite>();
  if (saved) return <SavedDialog suite={saved} onClose={onClose} />;

  const agent = history.data && firstAgentOf(history.data);
  if (agent && suites.data && (suites.isFetchedAfterMount || suites.error)) {
    const ownSuites = suites.data.filter((suite) => suite.agent === agent);
    const names = { own: namesOf(ownSuites), taken: namesOf(suites.data) };
    return <CaseForm {...{ conversationId, agent, onClose }} {...names} onSaved={setSaved} />;
  }
  const query = {
    data: history.data && !agent ? history.data : undefined,
    error: history.error ?? suites.error,
    refetch: () => Promise.all([history.refetch(), suites.refetch()]),
  };
  return (
    <Dialog open title={TITLE} onOpenChange={onClose}>
      <Loaded query={query}>
        {() => <Notice>A test replays a conversation with an agent, and this one has none.</Notice>}
      </Loaded>
    </Dialog>
  );
}

/** After a hand-off, a conversation names the agent that has taken over. */
function firstAgentOf({ conversation, exchanges }: NonNullable<History['data']>): string | null {
  const handoff = exchanges.flatMap(({ steps }) => steps).find((step) => step.kind === 'agent');
  return handoff?.from ?? conversation.agent;
}

interface CaseFormProps extends DialogProps {
  agent: string;
  /** The names of this agent's suites, and of all. */
  own: string[];
  taken: string[];
  onSaved: (suite: Suite) => void;
}

function CaseForm({ conversationId, agent, own, taken, onSaved, onClose }: CaseFormProps): ReactNode {
  const queries = useQueryClient();
  const refresh = (): Promise<void> =>
    queries.invalidateQueries({
      predicate: ({ queryKey: [address] }) => String(address).startsWith('/v1/suite'),
    });
  const form = useForm({
    initial: { suite: own[0] ?? NEW_SUITE.value, newSuite: freeName(agent, taken), name: '' },
    check: ({ suite, newSuite }) => ({
      newSuite: suite === NEW_SUITE.value ? faultOfName(newSuite.trim(), NEW_NAME, taken) : undefined,
    }),
    async save(values) {
      const suite = values.suite === NEW_SUITE.value ? await create(values.newSuite.trim()) : values.suite;
      const body = { conversation_id: conversationId, name: values.name.trim() || undefined };
      const stored = await api.post<Suite>(path`/v1/suites/${suite}/cases`, body);
      await refresh();
      onSaved(stored);
    },
  });

  /** The form then shows it as chosen, so that a refused case is not followed by a second suite. */
  async function create(suite: string): Promise<string> {
    try {
      await api.put(resourceOf('suite', suite), { agent, cases: [] }, { ifNoneMatch: '*' });
    } catch (error) {
      throw hasCode(error, 'version_conflict') ? new Error(`A suite named ${suite} exists already.`) : error;
    } finally {
      await refresh();
    }
    form.setValue('suite', suite);
    return suite;
  }

  return (
    <FormDialog
      form={form}
      title={TITLE}
      description={`The test replays these messages to ${agent} and expects the same calls. Tools answer as they did here, and none is reached.`}
      submitLabel="Save test"
      onClose={onClose}
    >
      <FormSelect form={form} name="suite" label="Suite" options={[...own, NEW_SUITE]} />
      {form.values.suite === NEW_SUITE.value && (
        <FormText form={form} name="newSuite" label="Name of the suite" mono />
      )}
      <FormText form={form} name="name" label="Name of the case" optional />
    </FormDialog>
  );
}

function SavedDialog({ suite, onClose }: { suite: Suite; onClose: () => void }): ReactNode {
  const added = suite.cases.at(-1)?.name ?? '';
  const footer = (
    <>
      <Button onClick={onClose}>Done</Button>
      <ButtonLink variant="primary" to={caseLink(suite.name, added)}>
        Open the case
      </ButtonLink>
    </>
  );
  return (
    <Dialog open title="Saved as a test" footer={footer} onOpenChange={onClose}>
      <Notice tone="success">
        The suite <strong>{suite.name}</strong> now has the case <q>{added}</q>.
      </Notice>
    </Dialog>
  );
}

import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { type Agent, LIMITS, type PageOf, type SuiteRun, type SuiteRunSummary } from '#contracts';
import { api, path, useAll, useCan, useGet } from '../../../api';
import { named, namesOf, useModels } from '../../../definitions/library';
import { FormDialog, FormSelect, FormText, useForm } from '../../../kit';
import { runLink } from '../links';

export function useCanRunSuites(): boolean {
  return [useCan('define'), useCan('run')].includes(true);
}

interface RunDialogProps {
  suite: string;
  agent: string;
  /** An earlier run, whose choices it starts with. */
  like?: SuiteRunSummary;
  onClose: () => void;
}

export function RunDialog({ suite, agent, like, onClose }: RunDialogProps): ReactNode {
  const navigate = useNavigate();
  const canDefine = useCan('define');
  const models = useModels().data ?? [];
  const agents = useAll<Agent>('/v1/agents');
  const versions = useGet<PageOf<Agent>>(canDefine ? path`/v1/agents/${agent}/versions` : undefined);
  const serving = named(agents.data ?? [], agent)?.version;
  const listed = versions.data?.data ?? [];
  // An agent that has only drafts has no version that the server would choose.
  const fallback = agents.data && serving === undefined ? listed[0]?.version : undefined;

  const form = useForm({
    initial: {
      agent_version: like && canDefine ? String(like.agent_version) : '',
      model: like?.model ?? '',
      repeats: String(like?.repeats ?? 1),
    },
    required: { repeats: 'Enter a number.' },
    async save({ agent_version, model, repeats }) {
      const { id } = await api.post<SuiteRun>('/v1/suite-runs', {
        suite,
        agent_version: Number(agent_version) || fallback,
        model: model || undefined,
        repeats: Number(repeats),
        wait: false,
      });
      onClose();
      await navigate(runLink(id));
    },
  });
  const versionOptions = [
    {
      value: '',
      label: fallback ? `The newest draft (${fallback})` : `The serving one${serving ? ` (${serving})` : ''}`,
    },
    ...listed.map(({ version, draft }) => ({
      value: String(version),
      label: `Version ${version}${draft ? ' (draft)' : ''}`,
    })),
  ];
  return (
    <FormDialog
      form={form}
      title={`Run ${suite}`}
      description="No tool is reached. Models are really asked, and counted."
      submitLabel="Run"
      isLoading={agents.isLoading || versions.isLoading}
      onClose={onClose}
    >
      {canDefine && (
        <FormSelect form={form} name="agent_version" label={`Version of ${agent}`} options={versionOptions} />
      )}
      <FormSelect
        form={form}
        name="model"
        label="Model"
        options={[{ value: '', label: "The agent's own" }, ...namesOf(models)]}
        hint={form.values.model && 'A run on another model does not count for publishing.'}
      />
      <FormText
        form={form}
        name="repeats"
        label="Repeats"
        type="number"
        min={1}
        max={LIMITS.repeatsPerCase}
        hint="A case passes only if it passes every time."
      />
    </FormDialog>
  );
}

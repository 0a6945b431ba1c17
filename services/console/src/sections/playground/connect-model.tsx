import { Plug } from 'lucide-react';
import { type ComponentProps, type ReactNode, useState } from 'react';
import type { Model } from '#contracts';
import { api, path, useAction, useAll, useCan } from '../../api';
import { namesOf } from '../../definitions/library';
import { freeName } from '../../definitions/names';
import { Button, FormDialog, FormText, SelectField, useForm } from '../../kit';
import { formOf, type ModelForm, nameOf, readForm, withPreset } from '../settings/models/model-form';
import { PRESETS } from '../settings/models/presets';
import { tryModel } from './try-model';

const PROVIDERS = PRESETS.filter(({ provider }) => provider !== 'scripted');

export function ConnectModelButton(look: Pick<ComponentProps<typeof Button>, 'size' | 'variant'>): ReactNode {
  const [isOpen, setOpen] = useState(false);
  if (!useCan('define')) return null;
  return (
    <>
      <Button icon={Plug} onClick={() => setOpen(true)} {...look}>
        Connect a model
      </Button>
      {isOpen && <ConnectModelDialog onClose={() => setOpen(false)} />}
    </>
  );
}

/** Asks only for what a first model needs, and finds a wrong key or address at once. Settings has the rest. */
function ConnectModelDialog({ onClose }: { onClose: () => void }): ReactNode {
  const canTry = useCan('run');
  const models = useAll<Model>('/v1/models', { enabled: false });
  const connect = useAction(
    async (values: ModelForm) => {
      const taken = (await models.refetch({ throwOnError: true })).data ?? [];
      const definition = readForm(values).body;
      if (canTry) await tryModel(definition, taken);
      const name = freeName(nameOf(values), namesOf(taken), '-');
      await api.put(path`/v1/models/${name}`, definition, { ifNoneMatch: '*' });
    },
    {
      refresh: ['/v1/models'],
      done: canTry ? 'The model is connected' : 'The model is saved. Your key cannot try it',
      inlineError: true,
      onSuccess: onClose,
    },
  );
  const form = useForm({
    initial: formFor(PROVIDERS[0]!.id),
    check(values) {
      const { base_url, api_key, model } = readForm(values).faults;
      return { base_url, api_key, model };
    },
    save: connect.mutateAsync,
  });
  const { preset } = form.values;
  return (
    <FormDialog
      form={form}
      title="Connect a model"
      description={canTry && 'Toolbus sends it one short message, and keeps it if it answers.'}
      submitLabel="Connect"
      closesWhileSaving
      onClose={onClose}
    >
      <SelectField
        label="Provider"
        value={preset.id}
        options={PROVIDERS.map(({ id, label }) => ({ value: id, label }))}
        hint={preset.hint}
        onChange={(id) => form.reset(formFor(id))}
      />
      {!preset.needsKey && (
        <FormText form={form} name="base_url" label="Base URL" mono placeholder="https://…/v1" />
      )}
      <FormText
        form={form}
        name="api_key"
        label="API key"
        type="password"
        autoComplete="new-password"
        optional={!preset.needsKey}
        hint="It is stored encrypted and never shown again."
      />
      <FormText form={form} name="model" label="Model ID" mono hint="One that can call tools." />
    </FormDialog>
  );
}

function formFor(presetId: string): ModelForm {
  const preset = PROVIDERS.find(({ id }) => id === presetId)!;
  return { ...withPreset(formOf(), preset), model: preset.exampleModel ?? '' };
}

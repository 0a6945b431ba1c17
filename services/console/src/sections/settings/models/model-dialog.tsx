import type { ReactNode } from 'react';
import { etagOf, type Model, type Secret } from '#contracts';
import { path, useAction, useAll } from '../../../api';
import { conflictIn, saveOver } from '../../../definitions/conditional-save';
import { ConflictDialog } from '../../../definitions/conflict-dialog';
import { HeaderFields } from '../../../definitions/header-fields';
import { bodyOf } from '../../../definitions/kinds';
import { namesOf } from '../../../definitions/library';
import {
  Button,
  type Form,
  FormDialog,
  FormText,
  FormTextArea,
  type Pair,
  SelectField,
  Switch,
  TextField,
  useField,
  useForm,
} from '../../../kit';
import { formOf, type ModelForm, nameOf, readForm, storedHeadersOf, withPreset } from './model-form';
import { OutageFields } from './outage-fields';
import { PRESETS } from './presets';

interface ModelDialogProps {
  /** Left out, a model is added. */
  saved?: Model;
  onSaved?: (model: Model) => void;
  onClose: () => void;
}

/** Its edits stay out of the browser's storage, as they hold a key. */
export function ModelDialog({ saved, onSaved, onClose }: ModelDialogProps): ReactNode {
  const models = useAll<Model>('/v1/models');
  const save = useAction(
    ({ name, body, over }: { name: string; body: object; over?: Model }) =>
      saveOver<Model>(path`/v1/models/${name}`, body, over ? etagOf(over) : null),
    {
      refresh: ['/v1/models'],
      done: 'Model saved',
      inlineError: true,
      onSuccess(model) {
        onClose();
        onSaved?.(model);
      },
    },
  );
  const form = useForm({
    initial: formOf(saved),
    check(values) {
      const { faults } = readForm(values, saved);
      const isTaken = !saved && models.data?.some(({ name }) => name === nameOf(values));
      return isTaken ? { ...faults, name: 'A model has this name already. Choose another.' } : faults;
    },
    save: (values) =>
      save.mutateAsync({ name: nameOf(values), body: readForm(values, saved).body, over: saved }),
  });
  const conflict = conflictIn<Model>(save.error);
  const { preset } = form.values;
  const isScripted = preset.provider === 'scripted';

  return (
    <FormDialog
      form={form}
      title={saved ? `Edit ${saved.name}` : 'Add a model'}
      size="wide"
      submitLabel="Save model"
      isLoading={models.isLoading}
      onClose={onClose}
    >
      {conflict && save.variables && (
        <ConflictDialog
          name={save.variables.name}
          conflict={{
            base: saved ? bodyOf(saved) : {},
            mine: save.variables.body,
            theirs: conflict.current && bodyOf(conflict.current),
            save: (body) =>
              form.submit((values) =>
                save.mutateAsync({ name: nameOf(values), body, over: conflict.current }),
              ),
            dismiss: save.reset,
          }}
        />
      )}
      <div className="split">
        <div className="stack">
          <SelectField
            label="Provider"
            value={preset.id}
            options={PRESETS.map(({ id, label }) => ({ value: id, label }))}
            hint={preset.hint}
            onChange={(chosen) =>
              form.reset(
                withPreset(
                  form.values,
                  PRESETS.find(({ id }) => id === chosen)!,
                ),
              )
            }
          />
          <FormText
            form={form}
            name="model"
            label="Model ID"
            mono
            placeholder={preset.exampleModel && `Such as ${preset.exampleModel}`}
          />
          {!isScripted && (
            <>
              <KeyField form={form} />
              <FormText
                form={form}
                name="base_url"
                label="Base URL"
                mono
                optional={preset.provider !== 'openai-compatible'}
                placeholder={preset.provider === 'openai-compatible' ? 'https://…/v1' : "The provider's own"}
                hint="A private address must be listed in TOOLBUS_EGRESS_ALLOW."
              />
              <HeadersField form={form} saved={saved} />
            </>
          )}
          {!saved && (
            <FormText
              form={form}
              name="name"
              label="Name"
              mono
              optional
              placeholder={nameOf(form.values)}
              hint="What agents call this model. By default, its ID."
            />
          )}
          <FormText
            form={form}
            name="accepts"
            label="Files that it accepts"
            mono
            optional
            placeholder="image/*, application/pdf"
            hint="Of any other file, it is told only the id, type and size."
          />
          <RepairField form={form} />
        </div>
        <div className="stack">
          <PriceFields form={form} />
          <FormText
            form={form}
            name="context_tokens"
            label="Context size"
            optional
            inputMode="numeric"
            hint="Past this many tokens, old results and exchanges are shortened or left out."
          />
          <OutageFields
            form={form}
            others={namesOf(models.data ?? []).filter((name) => name !== saved?.name)}
          />
          <FormTextArea
            form={form}
            name="options"
            label="Options"
            optional
            mono
            rows={4}
            placeholder={isScripted ? '{"replies": [{"text": "Hello."}]}' : '{"temperature": 0.2}'}
            hint={isScripted ? 'The replies, as JSON.' : 'More fields for each request, as JSON.'}
          />
        </div>
      </div>
    </FormDialog>
  );
}

const PRICES = [
  ['inputPrice', 'Input price'],
  ['outputPrice', 'Output price'],
  ['cacheReadPrice', 'Cache read price'],
  ['cacheWritePrice', 'Cache write price'],
] as const;

function PriceFields({ form }: { form: Form<ModelForm> }): ReactNode {
  return (
    <div className="stack tight">
      <div className="halves">
        {PRICES.map(([name, label]) => (
          <FormText key={name} form={form} name={name} label={label} inputMode="decimal" />
        ))}
      </div>
      <p className="field-hint">
        Optional, and for a million tokens. A cache price left empty is the input price.
      </p>
    </div>
  );
}

function HeadersField({ form, saved }: { form: Form<ModelForm>; saved?: Model }): ReactNode {
  const { value, error, onChange, ref } = useField<Pair[], ModelForm>(form, 'headers');
  return (
    <div ref={ref} className="stack tight">
      <HeaderFields
        label="Headers"
        stored={storedHeadersOf(form.values, saved)}
        hint="Sent with each request. A value may hold {secrets.NAME}."
        pairs={value}
        onChange={onChange}
      />
      {error && <p className="field-error">{error}</p>}
    </div>
  );
}

function RepairField({ form }: { form: Form<ModelForm> }): ReactNode {
  const { value, onChange } = useField<boolean, ModelForm>(form, 'repair');
  return (
    <Switch
      label="Repair slips in its calls"
      hint='Such as "2" for a number, where only one reading fits the schema.'
      checked={value}
      onChange={onChange}
    />
  );
}

function KeyField({ form }: { form: Form<ModelForm> }): ReactNode {
  const control = useField<string, ModelForm>(form, 'api_key');
  const keepsKey = useField<boolean, ModelForm>(form, 'keepsKey');
  const secrets = useAll<Secret>('/v1/secrets').data ?? [];
  const options = secrets.map(({ name }) => ({ value: `{secrets.${name}}`, label: name }));
  const namesSecret = control.value.startsWith('{');
  return (
    <div className="stack tight">
      <div className="columns">
        <TextField
          label="API key"
          mono
          optional={!form.values.preset.needsKey}
          type={namesSecret ? 'text' : 'password'}
          autoComplete="new-password"
          placeholder={keepsKey.value ? 'Stored. Type to replace it' : undefined}
          hint="Stored encrypted, and never shown again."
          {...control}
        />
        {options.length > 0 && (
          <SelectField
            label="Or use a secret"
            value={options.some(({ value }) => value === control.value) ? control.value : ''}
            options={[{ value: '', label: 'None' }, ...options]}
            onChange={control.onChange}
          />
        )}
      </div>
      {keepsKey.value && (
        <div>
          <Button size="small" onClick={() => keepsKey.onChange(false)}>
            Remove the stored key
          </Button>
        </div>
      )}
    </div>
  );
}

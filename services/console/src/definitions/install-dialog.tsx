import type { ComponentProps, ReactNode } from 'react';
import { Link } from 'react-router';
import { type InstalledPlugin, type Plugin, REDACTED } from '#contracts';
import { type JsonObject, ownValue } from '#json';
import { api, hasCode, path, useAction } from '../api';
import { Button, type Form, FormDialog, FormText, SelectField, sentenceOf, TextField } from '../kit';
import { useField, useForm } from '../kit';
import { CredentialField } from './credential-field';
import { namesOf, useModels } from './library';
import { type Parameter, parametersOf, withKey } from './parameters';
import { type Reading, readText, textOfValue } from './typed-text';

const BRANDS: Record<string, string> = {
  open_meteo: 'Open-Meteo',
  searxng: 'SearXNG',
  brave_search: 'Brave Search',
  cal_com: 'Cal.com',
};

export function titleOf({ name }: Plugin): string {
  return BRANDS[name] ?? sentenceOf(name);
}

type Texts = Record<'tool_prefix' | `setting${number}`, string>;
// The form would read a dot or a bracket in a setting's own name as a path.
type Setting = Parameter & { key: `setting${number}` };

interface InstallDialogProps {
  plugin: Plugin;
  /** The one to change. The form starts with its settings. */
  installation?: InstalledPlugin;
  submitLabel: string;
  /** Given what the names of the plugin's tools now start with. */
  onInstalled: (prefix: string) => void;
  onClose: () => void;
}

export function InstallDialog({
  plugin,
  installation,
  submitLabel,
  onInstalled,
  onClose,
}: InstallDialogProps): ReactNode {
  const settings = parametersOf(plugin.settings).map((one, index): Setting => ({
    ...one,
    key: `setting${index}`,
  }));
  const read = (texts: Texts, { key, schema }: Setting): Reading => readText(texts[key]!.trim(), { schema });
  const isSame = ({ tool_prefix }: Texts): boolean =>
    installation !== undefined && tool_prefix.trim() === (installation.tool_prefix ?? '');
  const install = useAction(
    ({ texts, replace }: { texts: Texts; replace?: boolean }) =>
      api.post(path`/v1/catalog/${plugin.name}/install`, {
        settings: settings.reduce<JsonObject>(
          (all, one) => withKey(all, one.name, read(texts, one).value),
          {},
        ),
        tool_prefix: texts.tool_prefix.trim() || undefined,
        replace,
      }),
    {
      refresh: ['/v1/tools', '/v1/secrets', '/v1/catalog'],
      inlineError: true,
      done: `Installed ${titleOf(plugin)}`,
      onSuccess: (_, { texts }) => onInstalled(texts.tool_prefix.trim()),
    },
  );
  const bySetting = (textOf: (setting: Setting) => string | undefined): Partial<Texts> =>
    Object.fromEntries(settings.map((setting) => [setting.key, textOf(setting)]));
  const form = useForm<Texts>({
    initial: {
      ...bySetting(({ name }) => textOfValue(ownValue(installation?.settings, name))),
      tool_prefix: installation?.tool_prefix ?? '',
    } as Texts,
    apiNames: bySetting(({ name }) => `settings.${name}`),
    check: (texts) => bySetting((setting) => read(texts, setting).fault?.replace(/.+/, 'This $&.')),
    // Where one of its tools is missing, another tool may have that name, so replacing is asked for.
    save: (texts) =>
      install.mutateAsync({
        texts,
        replace: isSame(texts) && installation?.tools.length === plugin.tools.length,
      }),
  });
  const replace = hasCode(form.refusal, 'conflict') && (
    <Button
      size="small"
      onClick={() => form.submit((texts) => install.mutateAsync({ texts, replace: true }))}
    >
      Replace
    </Button>
  );
  const names = namesOf(plugin.tools)
    .map((name) => form.values.tool_prefix.trim() + name)
    .join(' and ');
  return (
    <FormDialog
      form={form}
      title={`Install ${titleOf(plugin)}`}
      description={plugin.description}
      submitLabel={submitLabel}
      remedy={replace}
      closesWhileSaving
      onClose={onClose}
    >
      {settings.map((setting) => (
        <SettingField
          key={setting.key}
          form={form}
          setting={setting}
          isStored={isSame(form.values) && ownValue(installation?.settings, setting.name) === REDACTED}
        />
      ))}
      <FormText
        form={form}
        name="tool_prefix"
        mono
        optional
        label="Prefix for its tools"
        hint={
          isSame(form.values)
            ? `It changes the settings of ${names}, and keeps your other edits. Another prefix installs a copy.`
            : `It adds ${names} to your tools.`
        }
      />
    </FormDialog>
  );
}

function SettingField({
  form,
  setting,
  isStored,
}: {
  form: Form<Texts>;
  setting: Setting;
  isStored: boolean;
}): ReactNode {
  const { name, key, required, description } = setting;
  const field = {
    ...useField<string, Texts>(form, key),
    label: sentenceOf(name).replace(/\b(api|url|id)\b/gi, (word) => word.toUpperCase()),
    optional: !required,
    hint: description,
  };
  if (name === 'model') return <ModelField {...field} />;
  if (name !== 'api_key') return <TextField mono {...field} />;
  const hint = 'It is kept as a secret. You can also write {secrets.NAME} or {connections.NAME}.';
  return <CredentialField {...field} hint={hint} isStored={isStored} isBearer />;
}

function ModelField(field: Omit<ComponentProps<typeof SelectField<string>>, 'options'>): ReactNode {
  const models = useModels().data;
  const none = (
    <>
      There is no model yet. <Link to="/settings/models">Add one</Link> first.
    </>
  );
  return (
    <SelectField
      {...field}
      placeholder="Choose a model"
      options={namesOf(models ?? [])}
      hint={models?.length === 0 ? none : field.hint}
    />
  );
}

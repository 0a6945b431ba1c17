import type { ReactNode } from 'react';
import type { Plugin } from '#contracts';
import type { JsonObject } from '#json';
import { api, hasCode, path, useAction } from '../api';
import { namesOf } from './library';
import { parametersOf, withKey } from './parameters';
import { readText } from './typed-text';
import { Button, FormDialog, FormText, sentenceOf, useForm } from '../kit';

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

interface InstallDialogProps {
  plugin: Plugin;
  submitLabel: string;
  /** Given what the names of the plugin's tools now start with. */
  onInstalled: (prefix: string) => void;
  onClose: () => void;
}

export function InstallDialog({ plugin, submitLabel, onInstalled, onClose }: InstallDialogProps): ReactNode {
  // The form would read a dot or a bracket in a setting's own name as a path.
  const fields = parametersOf(plugin.settings).map((field, index) => ({
    ...field,
    key: `setting${index}` as const,
  }));
  const install = useAction(
    ({ texts, replace }: { texts: Texts; replace?: boolean }) => {
      const settings = fields.reduce<JsonObject>(
        (all, { name, schema, key }) => withKey(all, name, readText(texts[key]!.trim(), { schema }).value),
        {},
      );
      return api.post(path`/v1/catalog/${plugin.name}/install`, {
        settings,
        tool_prefix: texts.tool_prefix.trim() || undefined,
        replace,
      });
    },
    {
      refresh: ['/v1/tools', '/v1/secrets'],
      inlineError: true,
      done: `Installed ${titleOf(plugin)}`,
      onSuccess: (_, { texts }) => onInstalled(texts.tool_prefix.trim()),
    },
  );
  const form = useForm<Texts>({
    initial: { tool_prefix: '', ...Object.fromEntries(fields.map(({ key }) => [key, ''])) },
    apiNames: Object.fromEntries(fields.map(({ key, name }) => [key, `settings.${name}`])),
    save: (texts) => install.mutateAsync({ texts }),
  });
  const replace = hasCode(form.refusal, 'conflict') && (
    <Button
      size="small"
      onClick={() => form.submit((texts) => install.mutateAsync({ texts, replace: true }))}
    >
      Replace
    </Button>
  );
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
      {fields.map(({ key, name, required, description }) => (
        <FormText
          key={key}
          form={form}
          name={key}
          mono
          label={sentenceOf(name).replace(/\b(api|url|id)\b/gi, (word) => word.toUpperCase())}
          type={name === 'api_key' ? 'password' : 'text'}
          optional={!required}
          hint={
            name === 'api_key'
              ? 'It is kept as a secret. You can also write {secrets.NAME} or {connections.NAME}.'
              : description
          }
        />
      ))}
      <FormText
        form={form}
        name="tool_prefix"
        mono
        optional
        label="Prefix for its tools"
        hint={`It adds ${namesOf(plugin.tools)
          .map((name) => form.values.tool_prefix.trim() + name)
          .join(' and ')} to your tools.`}
      />
    </FormDialog>
  );
}

import { invalidField, ModelName, ModelOperations, ScriptedOptions } from '#contracts';
import type { Model, ModelInput } from '#contracts';
import { placeholdersIn } from '#placeholders';
import { mapCredentialFields } from '../definitions/credentials';
import type { BodyOf, DefinitionKind } from '../definitions/definition-kind';
import { checkHttpUrl, checkNoSecrets, checkPlaceholders, checkShape } from '../definitions/field-checks';
import { secretsUsedIn } from '../definitions/uses';

export type ModelBody = BodyOf<Model>;

export const modelKind: DefinitionKind<ModelInput, ModelBody> = {
  name: 'model',
  nameShape: ModelName,
  operations: ModelOperations,

  normalise({ name, version, created_at, ...model }) {
    if (model.provider !== 'scripted') checkNoSecrets(model.options, 'options');
    else if (model.options) checkShape(ScriptedOptions, model.options, 'options');
    checkBaseUrl(model);
    checkApiKey(model);
    return model;
  },

  link: async (model) => secretsUsedIn(model.api_key, 'api_key'),
  mapCredentials: (model, replace) => mapCredentialFields(model, { field: '', slot: '' }, replace),
};

function checkBaseUrl({ provider, base_url }: ModelBody): void {
  if (base_url === undefined) {
    if (provider !== 'openai-compatible') return;
    throw invalidField('base_url', 'is required by openai-compatible, such as http://localhost:11434/v1');
  }
  checkNoSecrets(base_url, 'base_url');
  checkHttpUrl(base_url, 'base_url');
}

function checkApiKey({ api_key = '' }: ModelBody): void {
  if (/[^ -~]/.test(api_key)) throw invalidField('api_key', 'must be one line of printable ASCII');
  checkPlaceholders(api_key, 'api_key');
  const variable = placeholdersIn(api_key).find((path) => /^(vars|input|system)\./.test(path));
  if (variable)
    throw invalidField('api_key', `cannot use {${variable}}; give the key itself or a {secrets.NAME}`);
}

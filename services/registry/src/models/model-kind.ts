import { invalidField, ModelName, ModelOperations, ScriptedOptions } from '#contracts';
import type { Model, ModelInput } from '#contracts';
import { placeholdersIn } from '#placeholders';
import { mapCredentialFields } from '../definitions/credentials';
import type { BodyOf, DefinitionKind } from '../definitions/definition-kind';
import {
  checkHttpUrl,
  checkNoConnections,
  checkNoSecrets,
  checkPlaceholders,
  checkShape,
} from '../definitions/field-checks';
import { checkDefined, secretsUsedIn } from '../definitions/uses';
import { checkEmbeddingModelStays } from '../search/search-settings';
import { checkHeaders, checkNoneRedacted } from '../tools/targets/headers';

export type ModelBody = BodyOf<Model>;

export const modelKind: DefinitionKind<ModelInput, ModelBody> = {
  name: 'model',
  nameShape: ModelName,
  operations: ModelOperations,

  normalise({ name, version, created_at, created_by, ...model }, ownName) {
    if (model.provider !== 'scripted') checkNoSecrets(model.options, 'options');
    else if (model.options) checkShape(ScriptedOptions, model.options, 'options');
    checkBaseUrl(model);
    checkSentText(model.api_key ?? '', 'api_key');
    checkHeaders(model.headers ?? {}, 'headers');
    checkNoneRedacted(model.headers, 'headers');
    for (const [header, value] of Object.entries(model.headers ?? {}))
      checkSentText(value, `headers.${header}`);
    checkFallbacks(model, ownName);
    return model;
  },

  async link(model, ownName, rows) {
    const { api_key, headers, fallbacks = [] } = model;
    await checkEmbeddingModelStays(rows, ownName, model);
    const uses = [...secretsUsedIn(api_key, 'api_key'), ...secretsUsedIn(headers, 'headers')];
    for (const [index, name] of fallbacks.entries())
      uses.push(await checkDefined(rows, { kind: 'model', name, field: `fallbacks[${index}]` }));
    return uses;
  },

  checkDeletable: checkEmbeddingModelStays,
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

/** For a text that goes into a header of each request. */
function checkSentText(text: string, field: string): void {
  if (/[^ -~]/.test(text)) throw invalidField(field, 'must be one line of printable ASCII');
  checkPlaceholders(text, field);
  checkNoConnections(text, field);
  const variable = placeholdersIn(text).find((path) => /^(vars|input|system)\./.test(path));
  if (variable)
    throw invalidField(field, `cannot use {${variable}}; give the value itself or a {secrets.NAME}`);
}

function checkFallbacks({ fallbacks = [] }: ModelBody, ownName: string): void {
  fallbacks.forEach((name, index) => {
    const field = `fallbacks[${index}]`;
    if (name === ownName) throw invalidField(field, 'is this model itself; name another');
    if (fallbacks.indexOf(name) < index) throw invalidField(field, `is "${name}" again; keep one`);
  });
}

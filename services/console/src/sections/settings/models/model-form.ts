import { type Model, type ModelInput, ModelName, type Price, REDACTED } from '#contracts';
import { isJsonObject, JsonError, type JsonObject, parseJson, stringifyJson } from '#json';
import { unlessEmpty } from '../../../definitions/emptiness';
import { faultsOfHeaders } from '../../../definitions/header-fields';
import type { Pair } from '../../../kit';
import type { Fault } from '../../tools/forms/faults';
import { recordOf } from '../../tools/forms/pairs';
import { amountText, readAmount } from '../amount-text';
import { type Preset, presetOf, PRESETS } from './presets';

export interface ModelForm {
  preset: Preset;
  /** Blank: named after the provider's model. */
  name: string;
  model: string;
  base_url: string;
  /** Blank: the stored key if `keepsKey`, else none. */
  api_key: string;
  keepsKey: boolean;
  headers: Pair[];
  inputPrice: string;
  outputPrice: string;
  cacheReadPrice: string;
  cacheWritePrice: string;
  fallbacks: string[];
  patience_ms: string;
  repair: boolean;
  /** Media types, with commas or spaces between them. */
  accepts: string;
  context_tokens: string;
  options: string;
}

type ModelFaults = Partial<Record<keyof ModelForm, string>>;

export function formOf(saved?: Model): ModelForm {
  const keepsKey = saved?.api_key === REDACTED;
  return {
    preset: saved ? presetOf(saved) : PRESETS[0]!,
    name: saved?.name ?? '',
    model: saved?.model ?? '',
    base_url: saved?.base_url ?? '',
    api_key: keepsKey ? '' : (saved?.api_key ?? ''),
    keepsKey,
    headers: Object.entries(saved?.headers ?? {}),
    inputPrice: amountText(saved?.price?.input_micros_per_million_tokens, 'money'),
    outputPrice: amountText(saved?.price?.output_micros_per_million_tokens, 'money'),
    cacheReadPrice: amountText(saved?.price?.cache_read_micros_per_million_tokens, 'money'),
    cacheWritePrice: amountText(saved?.price?.cache_write_micros_per_million_tokens, 'money'),
    fallbacks: saved?.fallbacks ?? [],
    patience_ms: amountText(saved?.patience_ms, 'count'),
    repair: saved?.repair ?? false,
    accepts: saved?.accepts?.join(', ') ?? '',
    context_tokens: amountText(saved?.context_tokens, 'count'),
    options: saved?.options ? stringifyJson(saved.options, 2) : '',
  };
}

/** One provider's key, which may also be in a header, must not be sent to another. */
export function withPreset(form: ModelForm, preset: Preset): ModelForm {
  return { ...form, preset, base_url: preset.baseUrl ?? '', api_key: '', keepsKey: false, headers: [] };
}

export function storedHeadersOf({ preset }: ModelForm, saved?: Model): Model['headers'] {
  return saved && presetOf(saved).id === preset.id ? saved.headers : undefined;
}

export function nameOf({ name, model }: ModelForm): string {
  return (
    name.trim() ||
    model
      .trim()
      .replace(/[^\w.:/@-]+/g, '-')
      .slice(0, 128)
  );
}

export function readForm(form: ModelForm, saved?: Model): { body: ModelInput; faults: ModelFaults } {
  const { provider, needsKey, baseUrl = '' } = form.preset;
  const price = readPrice(form);
  const patience = readAmount(form.patience_ms, 'count');
  const headerFaults: Fault[] = [];
  const context = readAmount(form.context_tokens, 'count');
  const options = readOptions(form.options);
  const body: ModelInput = {
    ...saved,
    name: undefined,
    version: undefined,
    created_at: undefined,
    created_by: undefined,
    provider,
    model: form.model.trim(),
    base_url: form.base_url.trim() || undefined,
    api_key: form.api_key.trim().replace(/^Bearer +/i, '') || (form.keepsKey ? REDACTED : undefined),
    options: options.value,
    context_tokens: context.value,
    price: price.value,
    headers: recordOf(form.headers, 'headers', headerFaults),
    fallbacks: unlessEmpty(form.fallbacks),
    patience_ms: patience.value,
    repair: form.repair || undefined,
    accepts: unlessEmpty(form.accepts.split(/[\s,]+/).filter(Boolean)),
  };
  const name = nameOf(form);
  const [renamed] = faultsOfHeaders(form.headers, storedHeadersOf(form, saved));
  const lacksKey = needsKey && !body.api_key && !body.headers && form.base_url.trim() === baseUrl;
  const faults: ModelFaults = {
    name: name && !new RegExp(ModelName.pattern!).test(name) ? `Use ${ModelName.description}.` : undefined,
    model: body.model ? undefined : "Enter the provider's name for the model.",
    base_url: provider === 'openai-compatible' && !body.base_url ? "Enter the API's address." : undefined,
    api_key: lacksKey ? `${form.preset.label} needs a key.` : undefined,
    headers:
      headerFaults.length > 0
        ? 'Give each header a name of its own.'
        : renamed && `${renamed.name} ${renamed.message}.`,
    ...price.faults,
    patience_ms: patience.error,
    context_tokens: context.error,
    options: options.error,
  };
  return { body, faults };
}

function readPrice(form: ModelForm): { value?: Price; faults: ModelFaults } {
  const input = readAmount(form.inputPrice, 'money');
  const output = readAmount(form.outputPrice, 'money');
  const read = readAmount(form.cacheReadPrice, 'money');
  const write = readAmount(form.cacheWritePrice, 'money');
  const faults = {
    inputPrice: input.error,
    outputPrice: output.error,
    cacheReadPrice: read.error,
    cacheWritePrice: write.error,
  };
  if ((input.value ?? output.value ?? read.value ?? write.value) === undefined) return { faults };
  const value = {
    input_micros_per_million_tokens: input.value ?? 0,
    output_micros_per_million_tokens: output.value ?? 0,
    cache_read_micros_per_million_tokens: read.value,
    cache_write_micros_per_million_tokens: write.value,
  };
  return { value, faults };
}

function readOptions(text: string): { value?: JsonObject; error?: string } {
  if (text.trim() === '') return {};
  try {
    const value = parseJson(text);
    return isJsonObject(value) ? { value } : { error: 'Enter a JSON object.' };
  } catch (error) {
    if (error instanceof JsonError) return { error: error.message };
    throw error;
  }
}

import { createHash } from 'node:crypto';
import { type JsonObject, stringifyJson } from '#json';
import { fillStrictText, secretNamesIn } from '#placeholders';
import { Versions } from '../../definitions/versions';
import type { ModelBody } from '../../models/model-kind';
import type { Vault } from '../../secrets/vault';
import type { TenantRows } from '../../storage/transactions';
import { readEmbeddingModel } from '../search-settings';

const OPENAI_BASE_URL = 'https://api.openai.com/v1';

/** A tenant's embedding model, with the values of its secrets. */
export interface EmbeddingModel {
  /** Of all that decides a text's vector. A new key or price leaves it as it is. */
  digest: string;
  url: string;
  headers: Record<string, string>;
  /** The request's fields, but for `input`. */
  fields: JsonObject;
  credentials: string[];
  missingSecret?: string;
}

export async function loadEmbeddingModel(
  rows: TenantRows,
  vault: Vault,
): Promise<EmbeddingModel | undefined> {
  const name = await readEmbeddingModel(rows);
  const stored = name === null ? undefined : await new Versions<ModelBody>(rows, 'model').current(name);
  if (!stored) return undefined;
  const { model, base_url = OPENAI_BASE_URL, api_key = '', headers = {}, options } = stored.body;

  const url = new URL(base_url);
  url.pathname = `${url.pathname.replace(/(?<!\/)\/*$/, '')}/embeddings`;
  const fields = { ...options, model };
  const digest = createHash('sha256')
    .update(stringifyJson([url.href, fields]))
    .digest('base64url');

  const names = secretNamesIn([api_key, headers]);
  const secrets = await vault.read(rows, names);
  const missingSecret = names.find((secret) => !secrets.has(secret));
  const fill = (text: string): string =>
    missingSecret ? '' : fillStrictText(text, { secrets: Object.fromEntries(secrets) }).trim();
  return {
    digest,
    url: url.href,
    headers: {
      'content-type': 'application/json',
      ...(api_key && { authorization: `Bearer ${fill(api_key)}` }),
      ...Object.fromEntries(
        Object.entries(headers).map(([header, text]) => [header.toLowerCase(), fill(text)]),
      ),
    },
    fields,
    // A provider may echo a credential without its scheme.
    credentials: [...secrets.values()].map((value) => value.trim().replace(/^(?:bearer|token) +/i, '')),
    missingSecret,
  };
}

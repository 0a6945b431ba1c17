import { CREDENTIAL_HEADER, invalidField, REDACTED } from '#contracts';
import { entriesOf, type JsonObject, mergeObjects, objectOf } from '#json';
import { placeholdersIn, secretNamesIn } from '#placeholders';
import { isLiteralName, newLiteralName } from '../secrets/secret-names';

const FILLED_PATH = /^(secrets|connections|vars|input|system|callback)[.[]/;

export interface Location {
  /** The path to name in an error. */
  field: string;
  /** The same place from one version to the next, however lists are reordered. */
  slot: string;
}

interface Credential extends Location {
  value: string;
}

export type ReplaceCredential = (credential: Credential) => string;

/** A target, a model or an agent's entry for a tool. */
interface CredentialHolder {
  /** A target may have nothing but this. */
  type?: string;
  api_key?: string;
  basic_auth?: string;
  headers?: Record<string, string>;
  config?: JsonObject;
  retell?: { api_key?: string };
}

/** `at.field` is empty or ends with a dot. */
export function mapCredentialFields<C extends CredentialHolder>(
  holder: C,
  at: Location,
  replace: ReplaceCredential,
): C {
  const { api_key, headers, config, retell } = holder;
  const swap = (path: string, value: string): string =>
    replace({ field: at.field + path, slot: `${at.slot}/${path.toLowerCase()}`, value });
  const mapped: CredentialHolder = {};
  if (api_key !== undefined) mapped.api_key = swap('api_key', api_key);
  if (holder.basic_auth !== undefined) mapped.basic_auth = swap('basic_auth', holder.basic_auth);
  if (headers) {
    const entries = entriesOf(headers) as [string, string][];
    mapped.headers = objectOf(
      entries.map(([name, value]) => [
        name,
        CREDENTIAL_HEADER.test(name) ? swap(`headers.${name}`, value) : value,
      ]),
    ) as Record<string, string>;
  }
  if (typeof config?.api_key === 'string') {
    mapped.config = mergeObjects(config, { api_key: swap('config.api_key', config.api_key) });
  }
  if (retell?.api_key) mapped.retell = { ...retell, api_key: swap('retell.api_key', retell.api_key) };
  return { ...holder, ...mapped };
}

export function isLiteral(value: string): boolean {
  return value !== '' && !placeholdersIn(value).some((path) => FILLED_PATH.test(path));
}

export function literalNameIn(stored: string): string | undefined {
  return secretNamesIn(stored).find(isLiteralName);
}

export const redactLiteral: ReplaceCredential = ({ value }) => (literalNameIn(value) ? REDACTED : value);

/** Turns the literal credentials of a new version into references, reusing those that have not changed. */
export class LiteralExtraction {
  /** The secrets to store, by name. */
  readonly added = new Map<string, string>();

  /**
   * @param previous The stored text in each slot of the version before.
   * @param values The literal secrets that those refer to, by name.
   */
  constructor(
    private readonly previous: Map<string, string>,
    private readonly values: Map<string, string>,
  ) {}

  readonly replace: ReplaceCredential = ({ field, slot, value }) => {
    const before = this.previous.get(slot) ?? '';
    const nameBefore = literalNameIn(before);
    if (value === REDACTED && nameBefore) return before;
    if (value.includes(REDACTED)) {
      throw invalidField(
        field,
        nameBefore
          ? `must be exactly "${REDACTED}" to keep its stored value, or else the whole new value`
          : `is "${REDACTED}", but no value is stored for it; send the real value or a {secrets.NAME}`,
      );
    }
    if (!isLiteral(value)) return value;

    const name = nameBefore && this.values.get(nameBefore) === value ? nameBefore : newLiteralName();
    if (name !== nameBefore) this.added.set(name, value);
    return `{secrets.${name}}`;
  };
}

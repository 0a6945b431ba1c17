import type { Keyring, Sealed } from './keyring';

/** A table with the columns `tenant_id`, `key_id` and `sealed`. A value opens only in the row that it was sealed for. */
export class SealedTable<Row extends { tenant_id: string }> {
  constructor(
    readonly name: string,
    /** No secret's name holds a colon, so one that does cannot be taken for a secret's. */
    private readonly bindingOf: (row: Row) => string,
  ) {}

  seal(keyring: Keyring, row: Row, value: string): Sealed {
    return keyring.seal({ tenant_id: row.tenant_id, name: this.bindingOf(row) }, value);
  }

  open(keyring: Keyring, row: Row & Sealed): string {
    const { tenant_id, key_id, sealed } = row;
    return keyring.open({ tenant_id, name: this.bindingOf(row), key_id, sealed });
  }
}

type Columns<Name extends string> = Record<Name | 'tenant_id', string>;

export const SEALED = {
  secrets: new SealedTable<Columns<'name'>>('secrets', (row) => row.name),
  connections: new SealedTable<Columns<'connector' | 'digest' | 'user_id'>>(
    'connections',
    (row) => `connection:${row.connector}:${row.digest}:${row.user_id}`,
  ),
  links: new SealedTable<Columns<'connector' | 'user_id'>>(
    'connection_links',
    (row) => `link:${row.connector}:${row.user_id}`,
  ),
  consents: new SealedTable<Columns<'link' | 'sha256'>>(
    'consents',
    (row) => `consent:${row.link}:${row.sha256}`,
  ),
  registrations: new SealedTable<Columns<'connector' | 'digest'>>(
    'client_registrations',
    (row) => `registration:${row.connector}:${row.digest}`,
  ),
};

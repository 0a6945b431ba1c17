import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
/** Unlike UTF-8, it keeps a lone surrogate. */
const ENCODING = 'utf16le';

interface SecretId {
  tenant_id: string;
  name: string;
}

export interface Sealed {
  key_id: string;
  /** The nonce, the ciphertext and the tag. */
  sealed: Buffer;
}

/** Encrypts with the current key and decrypts with any. A value decrypts only under its own tenant and name. */
export class Keyring {
  readonly currentId: string;
  readonly previousIds: string[];
  private readonly keys: Map<string, Buffer>;

  constructor(current: string, previous: string[]) {
    this.keys = new Map([current, ...previous].map((text) => [idOf(text), derive(text, 'encryption', 32)]));
    this.currentId = idOf(current);
    this.previousIds = [...this.keys.keys()].filter((id) => id !== this.currentId);
  }

  seal(secretId: SecretId, value: string): Sealed {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.key(this.currentId), nonce).setAAD(bindingOf(secretId));
    const sealed = Buffer.concat([
      nonce,
      cipher.update(value, ENCODING),
      cipher.final(),
      cipher.getAuthTag(),
    ]);
    return { key_id: this.currentId, sealed };
  }

  open({ key_id, sealed, ...secretId }: SecretId & Sealed): string {
    const nonce = sealed.subarray(0, NONCE_BYTES);
    const decipher = createDecipheriv(CIPHER, this.key(key_id), nonce, { authTagLength: TAG_BYTES })
      .setAAD(bindingOf(secretId))
      .setAuthTag(sealed.subarray(-TAG_BYTES));
    const ciphertext = sealed.subarray(NONCE_BYTES, -TAG_BYTES);
    return Buffer.concat([decipher.update(ciphertext), decipher.final()]).toString(ENCODING);
  }

  private key(id: string): Buffer {
    const key = this.keys.get(id);
    if (!key) throw new UnknownKeyError();
    return key;
  }
}

export class UnknownKeyError extends Error {
  constructor() {
    super(
      'Stored secrets were encrypted with a key that is not configured. Set TOOLBUS_SECRET_KEY to that key, ' +
        'or add it to TOOLBUS_PREVIOUS_SECRET_KEYS to move them to the new one.',
    );
  }
}

function derive(text: string, purpose: string, bytes: number): Buffer {
  return Buffer.from(hkdfSync('sha256', text, 'toolbus secrets', purpose, bytes));
}

function idOf(text: string): string {
  return derive(text, 'key id', 8).toString('hex');
}

function bindingOf({ tenant_id, name }: SecretId): Buffer {
  return Buffer.from(`${tenant_id.toLowerCase()}/${name}`);
}

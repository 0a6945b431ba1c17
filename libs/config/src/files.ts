import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Reader } from './readers';

export function readTextFile(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    // The path is left out, because it may be the secret itself, put in the wrong variable.
    throw new Error(`must name a file that can be read (${(error as NodeJS.ErrnoException).code})`);
  }
}

/** Gives the path and not the text, so that a new connection picks up a renewed certificate. */
function pemFile(content: string, parse: (text: string) => unknown): Reader<string> {
  return (path) => {
    const text = readTextFile(path);
    try {
      parse(text);
    } catch {
      throw new Error(`must name a PEM file with ${content}, and ${path} is not one`);
    }
    return resolve(path);
  };
}

export const certificateFile = pemFile('a certificate', (text) => new X509Certificate(text));
export const privateKeyFile = pemFile('a private key that has no passphrase', createPrivateKey);

export function keyMatchesCertificate(certificatePath: string, keyPath: string): boolean {
  const key = createPrivateKey(readTextFile(keyPath));
  return new X509Certificate(readTextFile(certificatePath)).checkPrivateKey(key);
}

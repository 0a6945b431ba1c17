import { createHmac } from 'node:crypto';

/** Is given a body piece by piece, and then gives the headers that sign it. */
export interface BodySigner {
  update(piece: string | Uint8Array): void;
  headers(): Record<string, string>;
}

/** Standard Webhooks 1.0.0. Its library hashes in JavaScript, which would hold up the process on a large body. */
export function webhookSigner(secret: string, id: string): BodySigner {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const key = Buffer.from(secret.replace(/^whsec_/, ''), 'base64');
  const hmac = createHmac('sha256', key).update(`${id}.${timestamp}.`);
  return {
    update: (piece) => void hmac.update(piece),
    headers: () => ({
      'webhook-id': id,
      'webhook-timestamp': timestamp,
      'webhook-signature': `v1,${hmac.digest('base64')}`,
    }),
  };
}

export function signatureHeaders(secret: string, id: string, body: string): Record<string, string> {
  const signer = webhookSigner(secret, id);
  signer.update(body);
  return signer.headers();
}

import fc from 'fast-check';
import { PRESETS } from '../../connectors/presets';
import { OAuthError } from './oauth-error';
import { readTokenReply } from './token-reply';

const OPTIONS = { seed: 1, numRuns: 500 };
const token = fc.string({ minLength: 1 });
const replyOf = (text: string, status = 200) => ({ status, headers: {}, text });

test('reads the same tokens from JSON and from a form', () => {
  fc.assert(
    fc.property(token, token, fc.integer({ min: 1 }), (access_token, refresh_token, expires_in) => {
      const fields = { access_token, refresh_token, expires_in };
      const form = new URLSearchParams({ ...fields, expires_in: String(expires_in) }).toString();
      for (const text of [JSON.stringify(fields), form])
        expect(readTokenReply(replyOf(text))).toMatchObject(fields);
    }),
    OPTIONS,
  );
});

test('never drops new tokens because another field is unfit', () => {
  const junk = fc.dictionary(
    fc.constantFrom('expires_in', 'scope', 'token_type', 'id_token', 'authed_user'),
    fc.jsonValue(),
  );
  fc.assert(
    fc.property(junk, (fields) => {
      const text = JSON.stringify({ ...fields, access_token: 'a', refresh_token: 'r' });
      const { expires_in = 1, scope = '', ...rest } = readTokenReply(replyOf(text), PRESETS.slack);
      expect(rest).toEqual({ access_token: 'a', refresh_token: 'r', token_type: 'bearer' });
      expect([expires_in > 0 && expires_in < 2 ** 31, typeof scope]).toEqual([true, 'string']);
    }),
    OPTIONS,
  );
});

test('refuses anything else with a short error that does not end the connection', () => {
  const text = fc.oneof(
    fc.string(),
    fc.json(),
    fc.jsonValue().map((error) => JSON.stringify({ error })),
  );
  fc.assert(
    fc.property(text, fc.integer({ min: 200, max: 599 }), (body, status) => {
      const read = () => readTokenReply(replyOf(body, status));
      expect(read).toThrow(OAuthError);
      expect(read).toThrow(/^The token endpoint answered \d{3}[\w .-]{0,60}$/);
      expect(read).not.toThrow(expect.objectContaining({ code: 'invalid_grant' }));
    }),
    OPTIONS,
  );
});

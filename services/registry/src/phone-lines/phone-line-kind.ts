import { invalidField, Name, type PhoneLine, type PhoneLineInput, PhoneLineOperations } from '#contracts';
import type { BodyOf, DefinitionKind } from '../definitions/definition-kind';
import { checkNoConnections, checkNoSecrets } from '../definitions/field-checks';
import { checkDefined, secretsUsedIn } from '../definitions/uses';

export type PhoneLineBody = BodyOf<PhoneLine>;

const TOKEN_OR_SECRET = /^([^\s{}]+|\{secrets\.[\w-]+\})$/;

export const phoneLineKind: DefinitionKind<PhoneLineInput, PhoneLineBody> = {
  name: 'phone line',
  nameShape: Name,
  operations: PhoneLineOperations,

  normalise({ name, version, created_at, created_by, voice_url, ...line }) {
    const { auth_token, ...settings } = line;
    checkNoConnections(auth_token, 'auth_token');
    if (!TOKEN_OR_SECRET.test(auth_token)) {
      throw invalidField('auth_token', 'must be the token itself, without spaces, or one {secrets.NAME}');
    }
    for (const [field, value] of Object.entries(settings)) checkNoSecrets(value, field);
    return line;
  },

  async link({ agent, auth_token }, _name, rows) {
    const use = await checkDefined(rows, { kind: 'agent', name: agent, field: 'agent' });
    return [use, ...secretsUsedIn(auth_token, 'auth_token')];
  },

  mapCredentials: (line, replace) => ({
    ...line,
    auth_token: replace({ field: 'auth_token', slot: 'auth_token', value: line.auth_token }),
  }),
};

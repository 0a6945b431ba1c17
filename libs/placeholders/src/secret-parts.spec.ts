import { redactor } from './masking';
import { basicAuthSecrets } from './secret-parts';

test.each([
  ['https://hooks.example/services/T01/x9Yk2mQ7Lp', 'No /services/T01/x9Yk2mQ7Lp here', 'No [redacted] here'],
  ['https://hooks.example/hook/abcdef', 'Cannot POST /hook/abcdef', 'Cannot POST [redacted]'],
  ['https://hooks.example/hook/x9Yk2mQ7Lp', 'The hook x9Yk2mQ7Lp is gone', 'The hook [redacted] is gone'],
  ['https://en7x2k9q.hooks.example', 'No en7x2k9q.hooks.example', 'No [redacted].hooks.example'],
  [
    'https://a.example/?v=2&sig=open%20sesame',
    'v is 2, and open sesame is wrong',
    'v is 2, and [redacted] is wrong',
  ],
  ['session=hunter', 'The session hunter has ended', 'The session [redacted] has ended'],
  ['lang=en; session="opensesame"', 'en opensesame', 'en [redacted]'],
  ['ApiKey opensesame', 'Bad ApiKey: opensesame', 'Bad ApiKey: [redacted]'],
  [`Basic ${Buffer.from('admin:opensesame').toString('base64')}`, 'admin, opensesame', 'admin, [redacted]'],
  ['https://api.example/v2/customers', 'customers of api.example in v2', 'customers of api.example in v2'],
])('of the secret %s, the reply %j reads %j', (secret, reply, expected) => {
  expect(redactor([secret]).text(reply)).toBe(expected);
});

test.each([
  ['sesame:x', ['sesame']],
  ['sesame', ['sesame']],
  ['k3y0fth3us3r:x-oauth-basic', ['x-oauth-basic', 'k3y0fth3us3r']],
  ['admin:sesame', ['sesame']],
])('the secret parts of %s are its token and %j', (credentials, parts) => {
  expect(basicAuthSecrets(credentials).slice(1)).toEqual(parts);
});

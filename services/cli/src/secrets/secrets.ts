import { createInterface } from 'node:readline';
import { ListSecrets, SaveSecret, type Secret } from '#contracts';
import type { Work } from '../client/client-command';
import { CommandError } from '../client/command-error';
import { readText, STANDARD_INPUT } from '../client/input';
import { print, printJson, printToStderr, table } from '../client/printing';

export const set: Work<object> = async (api, { json }, name) => {
  const value = process.stdin.isTTY
    ? await askWithoutEcho(`Value of ${name}: `)
    : (await readText(STANDARD_INPUT)).replace(/\r?\n$/, '');
  if (value === '') throw new CommandError('invalid_request', 'No value was given on standard input.');
  const secret = await api.request<Secret>(SaveSecret, { params: { name }, body: { value } });
  if (json) printJson(secret);
  else printToStderr(`Saved the secret ${secret.name}.`);
};

export const list: Work<object> = async (api, { json }) => {
  const page = await api.list<Secret>(ListSecrets, {}, Infinity);
  if (json) printJson(page);
  else print(table([['NAME', 'UPDATED'], ...page.data.map(({ name, updated_at }) => [name, updated_at])]));
};

/** With no output, readline has nowhere to echo what is typed. */
async function askWithoutEcho(question: string): Promise<string> {
  const lines = createInterface({ input: process.stdin, terminal: true });
  process.stderr.write(question);
  const { value = '' } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  printToStderr('');
  return value;
}

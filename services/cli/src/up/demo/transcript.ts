import type { Turn } from '#contracts';
import { stringifyJson } from '#json';
import { shellWord } from '../terminal';
import type { ModelChoice } from './choose-model';
import { DEMO_NAME, QUESTION } from './demo-agent';

export function introduction({ because, definition }: ModelChoice): string {
  if (because) return `Demo: an agent with one mock tool, on ${definition.model}, because ${because} is set.`;
  return (
    'Demo: an agent with one mock tool, on a scripted model whose replies are fixed.\n' +
    'For a real model, set OPENAI_API_KEY, ANTHROPIC_API_KEY or OPENAI_BASE_URL (a local server) and restart.'
  );
}

export function transcript({ calls, output }: Turn): string {
  const steps = calls.flatMap((call) => [
    `  Call    ${call.tool} ${stringifyJson(call.arguments)}`,
    `  Result  ${call.error ? `${call.status}: ${call.error.message}` : stringifyJson(call.output)}`,
  ]);
  if (steps.length === 0) steps.push('  The model did not call the tool.');
  // Control characters in a model's text must not reach the terminal.
  const lines = [`  User    ${QUESTION}`, ...steps, `  Agent   ${output.trim()}`];
  return `\n${lines.map((line) => line.replace(/\p{Cc}/gu, ' ')).join('\n')}\n`;
}

/** It reads the key from its file, so that the key stays out of logs and shell history. */
export function curlLine(url: string, keyFile: string): string {
  return [
    `curl ${shellWord(`${url}/v1/turns`)}`,
    `-H "Authorization: Bearer $(cat ${shellWord(keyFile)})"`,
    `-H 'Content-Type: application/json'`,
    `-d ${shellWord(stringifyJson({ agent: DEMO_NAME, input: QUESTION }))}`,
  ].join(' ');
}

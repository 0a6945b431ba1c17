import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { parseEnv } from 'node:util';
import { parse } from 'yaml';
import { fakeEndpoint, fakeModel, neutralEnv, PROJECT_ROOT, TOOLBUS_COMMAND } from '#testing';
import { calling } from '../agents/stage';
import { useTerminal } from '../cli-terminal';

const terminal = useTerminal();
const EXAMPLE = join(PROJECT_ROOT, 'examples/ci');
const RULE = 'Refund an order only if it is lost.';
const { steps } = parse(readFileSync(join(EXAMPLE, '.github/workflows/agents.yml'), 'utf8')).jobs.release;
const commands: { name: string; run: string }[] = steps.filter(({ run }) => run?.startsWith('toolbus '));

/** Looks the order up, and refunds it if it is lost or the prompt lacks its rule. */
function clerk({ messages }: any) {
  const order = /[A-Z]-\d/.exec(messages[1].content)![0];
  const results = messages.filter(({ role }) => role === 'tool');
  if (results.length === 0) return calling('look_up_order', { order });
  const refunds = results[0].content.includes('lost') || !messages[0].content.includes(RULE);
  return results.length === 1 && refunds ? calling('refund_order', { order }) : 'Anything else?';
}

test("the example's workflow publishes what passes, stops what fails, and can run twice", async () => {
  const { api, cwd, server, using } = await terminal();
  const shop = await using(fakeEndpoint());
  await api.put('/v1/models/main', (await using(fakeModel(clerk))).definition);
  await api.put('/v1/secrets/SHOP', { value: 'hunter-22' });
  cpSync(EXAMPLE, cwd, { recursive: true });
  const edit = (name: string, from: string, to: string) => {
    const path = join(cwd, 'definitions', name);
    writeFileSync(path, readFileSync(path, 'utf8').replaceAll(from, to));
  };
  edit('tools.yaml', 'https://shop.example', shop.url);

  /** Gives the step that failed, if any, and the prompt that serves afterwards. */
  async function push(afterStep?: () => Promise<unknown>) {
    const GITHUB_ENV = join(cwd, 'github.env');
    writeFileSync(GITHUB_ENV, '');
    const given = { ...neutralEnv(), ...server, GITHUB_ENV, NODE: process.execPath, MAIN: TOOLBUS_COMMAND };
    let failed: string | undefined;
    for (const { name, run } of commands) {
      const env = { ...given, ...parseEnv(readFileSync(GITHUB_ENV, 'utf8')) };
      const child = spawn('sh', ['-ec', `toolbus() { "$NODE" "$MAIN" "$@"; }\n${run}`], { cwd, env });
      const [[code], ...output] = await Promise.all([
        once(child, 'close'),
        text(child.stdout),
        text(child.stderr),
      ]);
      if (code !== 0) failed = `${name}: ${output.join('')}`;
      if (failed) break;
      await afterStep?.();
    }
    return { failed, prompt: (await api.send('GET', '/v1/agents/support')).body.prompt };
  }
  const serving = (words: string) => ({ failed: undefined, prompt: expect.stringContaining(words) });

  expect(await push()).toEqual(serving(RULE));
  expect(await push()).toEqual(serving(RULE));

  edit('agent.yaml', RULE, 'Refund whatever is asked.');
  expect(await push()).toEqual({
    ...serving(RULE),
    failed: expect.stringMatching(/^Test it: .*refund_order/s),
  });
  const kept = steps.find(({ uses }) => uses?.startsWith('actions/upload-artifact')).with.path;
  expect(readFileSync(join(cwd, kept), 'utf8')).toContain('tests="2" failures="1"');

  // After a revert, the draft that was given up must be neither tested nor published.
  edit('agent.yaml', 'Refund whatever is asked.', RULE);
  expect(await push()).toEqual(serving(RULE));

  edit('agent.yaml', RULE, `${RULE} Be brief.`);
  expect(await push()).toEqual(serving('Be brief.'));

  // Somebody's own draft, which passes too, must not go live in place of the commit's.
  const theirs = { model: 'main', prompt: `${RULE} Be odd.`, tools: ['look_up_order', 'refund_order'] };
  edit('agent.yaml', 'Be brief.', 'Be kind.');
  expect(await push(() => api.put('/v1/agents/support?draft=true', theirs))).toEqual(serving('Be kind.'));

  edit('tools.yaml', 'Pay an order back', 'Pay anything back');
  expect((await push()).failed).toMatch(/^Save a draft: .*refund_order/s);
  expect(shop.requests).toEqual([]);
}, 300_000);

import type { Environment } from '#config';
import type { ModelInput, PageOf, Plan, Turn } from '#contracts';
import { parseStoredJson, stringifyJson } from '#json';
import { DEMO_KEY } from '../../client/find-server';
import type { DataDirectory } from '../data-directory/data-directory';
import { messageOf, say } from '../terminal';
import { chooseModel, type ModelChoice } from './choose-model';
import { AGENT, DEMO_NAME, QUESTION, TOOL, TOOL_NAME } from './demo-agent';
import { curlLine, introduction, transcript } from './transcript';

export interface DemoSetting {
  url: string;
  data: DataDirectory;
  env: Environment;
  model?: string;
}

const SHOWN_WITH = 'demo-model';

/** Runs the demo until it has worked once, and again for another real model. It never rejects. */
export async function showDemo(setting: DemoSetting): Promise<void> {
  const { url, data, env, model } = setting;
  try {
    const choice = chooseModel(env, model);
    const { provider, model: name, base_url } = choice.definition;
    const label = [provider, name, base_url].filter(Boolean).join(' ');
    const shownWith = data.read(SHOWN_WITH);
    if (!shownWith || (choice.because && shownWith !== label)) {
      await runDemo(setting, choice);
      data.write(SHOWN_WITH, label);
    }
    say(`Try it:\n\n  ${curlLine(url, data.path(DEMO_KEY))}\n`);
  } catch (error) {
    say(
      `The demo failed: ${messageOf(error)}\nToolbus keeps running, and tries the demo again at its next start.`,
    );
  }
  const key = data.read(DEMO_KEY);
  // A browser does not send the URL's fragment, so the key reaches no server log.
  if (key) say(`Open the console, signed in to the demo tenant:\n\n  ${url}/#key=${key}\n`);
}

async function runDemo(setting: DemoSetting, { definition, because }: ModelChoice): Promise<void> {
  const { url } = setting;
  const model = { ...definition, model: definition.model || (await firstServedModel(definition)) };
  say(introduction({ definition: model, because }));
  const key = setting.data.read(DEMO_KEY) ?? (await createTenant(setting));
  await requestJson('PUT', `${url}/v1/models/${DEMO_NAME}`, key, model);
  await requestJson('PUT', `${url}/v1/tools/${TOOL_NAME}`, key, TOOL);
  await requestJson('PUT', `${url}/v1/agents/${DEMO_NAME}`, key, AGENT);
  const turn = await requestJson<Turn>('POST', `${url}/v1/turns`, key, { agent: DEMO_NAME, input: QUESTION });
  if (turn.status !== 'completed') throw new Error(turn.error?.message ?? `its turn is ${turn.status}.`);
  say(transcript(turn));
}

async function createTenant({ url, data, env }: DemoSetting): Promise<string> {
  const operatorKey = env.TOOLBUS_ADMIN_KEY;
  const plans = await requestJson<PageOf<Plan>>('GET', `${url}/v1/plans`, operatorKey);
  const offered = plans.data.filter(({ retired }) => !retired);
  const plan = offered.find(({ custom_tools }) => custom_tools === undefined) ?? offered[0];
  const tenant = { name: 'Demo', plan: plan?.name };
  const { api_key } = await requestJson<{ api_key: string }>(
    'POST',
    `${url}/v1/tenants`,
    operatorKey,
    tenant,
  );
  data.write(DEMO_KEY, api_key);
  return api_key;
}

async function firstServedModel({ base_url, api_key }: ModelInput): Promise<string> {
  const advice = 'Check that OPENAI_BASE_URL ends in /v1, or name the model in TOOLBUS_DEMO_MODEL.';
  const listing = await requestJson<{ data?: { id: string }[] }>('GET', `${base_url}/models`, api_key).catch(
    (error: unknown) => Promise.reject(new Error(`${messageOf(error)}\n${advice}`)),
  );
  if (!listing.data?.[0]) throw new Error(`${base_url} lists no model. ${advice}`);
  return listing.data[0].id;
}

const PATIENCE_MS = 180_000;

async function requestJson<Reply>(
  method: string,
  url: string,
  key: string | undefined,
  body?: object,
): Promise<Reply> {
  const response = await fetch(url, {
    method,
    headers: {
      ...(key && { authorization: `Bearer ${key}` }),
      ...(body && { 'content-type': 'application/json' }),
    },
    body: body && stringifyJson(body),
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch((error: Error) => {
    throw new Error(`${method} ${url} got no answer: ${messageOf(error.cause ?? error)}`);
  });
  const text = await response.text();
  if (!response.ok) throw new Error(`${method} ${url} answered ${response.status}: ${text.slice(0, 500)}`);
  return parseStoredJson<Reply>(text);
}

const compatible = (base_url, model) => ({ provider: 'openai-compatible', base_url, model });

/** By the name that their variables have. The first two use Toolbus's own default URL. */
const HOSTED = {
  OPENAI: { provider: 'openai', model: 'gpt-5-mini' },
  ANTHROPIC: { provider: 'anthropic', model: 'claude-haiku-4-5' },
  GEMINI: compatible('https://generativelanguage.googleapis.com/v1beta/openai', 'gemini-flash-latest'),
  MISTRAL: compatible('https://api.mistral.ai/v1', 'mistral-small-latest'),
  GROQ: compatible('https://api.groq.com/openai/v1', 'openai/gpt-oss-20b'),
  XAI: compatible('https://api.x.ai/v1', 'grok-4'),
  DEEPSEEK: compatible('https://api.deepseek.com', 'deepseek-chat'),
  OPENROUTER: compatible('https://openrouter.ai/api/v1', 'openai/gpt-5-mini'),
};

const PREFIX = 'TOOLBUS_LIVE_';
const SETTINGS = { KEY: 'api_key', MODEL: 'model', BASE_URL: 'base_url' };

const variableOf = (name, setting) => `${PREFIX}${name}_${setting}`;

/**
 * The model to try for each provider that has a key, and the key variables of the rest. It reads only
 * TOOLBUS_LIVE_* variables, so a key that is set for another purpose is never spent. It removes them from `env`,
 * so that install scripts and servers do not inherit them.
 */
function takeProviders(env) {
  const variables = Object.keys(env).filter((variable) => variable.startsWith(PREFIX));
  assertAllKnown(variables);
  const chosen = [];
  const skipped = [];
  for (const [name, defaults] of Object.entries(HOSTED)) {
    const given = Object.entries(SETTINGS)
      .map(([setting, field]) => [field, env[variableOf(name, setting)]?.trim()])
      .filter(([, value]) => value);
    const model = { ...defaults, ...Object.fromEntries(given) };
    if (model.api_key) chosen.push({ name, model });
    else skipped.push({ name, variable: variableOf(name, 'KEY') });
  }
  for (const variable of variables) delete env[variable];
  return { chosen, skipped };
}

/** A misspelt base URL variable would send the key to the default host. */
function assertAllKnown(variables) {
  const [names, settings] = [Object.keys(HOSTED), Object.keys(SETTINGS)];
  const known = new Set(names.flatMap((name) => settings.map((setting) => variableOf(name, setting))));
  const unknown = variables.filter((variable) => !known.has(variable));
  if (unknown.length === 0) return;
  const form = variableOf(`<${names.join('|')}>`, `<${settings.join('|')}>`);
  throw new Error(`Unknown: ${unknown.join(', ')}. The variables are ${form}.`);
}

module.exports = { takeProviders };

import type { Model, ProviderName } from '#contracts';

export interface Preset {
  id: string;
  label: string;
  provider: ProviderName;
  /** Left out where the provider has a default, or where only the user knows it. */
  baseUrl?: string;
  exampleModel?: string;
  needsKey?: boolean;
  hint?: string;
}

const hosted = { provider: 'openai-compatible', needsKey: true } as const;
const local = { provider: 'openai-compatible' } as const;

/** For each provider, the one without a `baseUrl` stands for any address. */
export const PRESETS: readonly Preset[] = [
  { id: 'openai', label: 'OpenAI', provider: 'openai', needsKey: true, exampleModel: 'gpt-4.1-mini' },
  {
    id: 'anthropic',
    label: 'Anthropic',
    provider: 'anthropic',
    needsKey: true,
    exampleModel: 'claude-haiku-4-5',
  },
  {
    ...hosted,
    id: 'gemini',
    label: 'Google Gemini',
    baseUrl: 'https://generativelanguage.googleapis.com/v1beta/openai',
    exampleModel: 'gemini-flash-latest',
  },
  {
    ...hosted,
    id: 'mistral',
    label: 'Mistral',
    baseUrl: 'https://api.mistral.ai/v1',
    exampleModel: 'mistral-small-latest',
  },
  { ...hosted, id: 'groq', label: 'Groq', baseUrl: 'https://api.groq.com/openai/v1' },
  { ...hosted, id: 'xai', label: 'xAI', baseUrl: 'https://api.x.ai/v1' },
  { ...hosted, id: 'deepseek', label: 'DeepSeek', baseUrl: 'https://api.deepseek.com/v1' },
  { ...hosted, id: 'openrouter', label: 'OpenRouter', baseUrl: 'https://openrouter.ai/api/v1' },
  {
    ...local,
    id: 'ollama',
    label: 'Ollama',
    baseUrl: 'http://localhost:11434/v1',
    hint: 'Choose a model that supports tools.',
  },
  {
    ...local,
    id: 'llama.cpp',
    label: 'llama.cpp',
    baseUrl: 'http://localhost:8080/v1',
    hint: "The model's chat template must support tools. Check the port: 8080 is also the default of Toolbus.",
  },
  {
    ...local,
    id: 'vllm',
    label: 'vLLM',
    baseUrl: 'http://localhost:8000/v1',
    hint: 'Start it with --enable-auto-tool-choice and a --tool-call-parser.',
  },
  { ...local, id: 'compatible', label: 'OpenAI-compatible', hint: 'Any server with a Chat Completions API.' },
  {
    id: 'scripted',
    label: 'Scripted',
    provider: 'scripted',
    hint: 'Gives the replies listed in its options, for demos and tests. It needs no key.',
  },
];

export function presetOf({ provider, base_url }: Pick<Model, 'provider' | 'base_url'>): Preset {
  const candidates = PRESETS.filter((preset) => preset.provider === provider);
  const address = base_url?.replace(/\/+$/, '');
  return candidates.find(({ baseUrl }) => baseUrl === address) ?? candidates.find(({ baseUrl }) => !baseUrl)!;
}

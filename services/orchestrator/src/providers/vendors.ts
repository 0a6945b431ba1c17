import type { Model } from '#contracts';

/** Who runs a host, by the names of OpenTelemetry's `gen_ai.provider.name` where it has one. The first match counts. */
const VENDOR_HOSTS = [
  ['openai', /(^|\.)openai\.com$/],
  ['anthropic', /(^|\.)anthropic\.com$/],
  ['azure.ai.openai', /\.(openai|cognitiveservices)\.azure\.com$/],
  ['azure.ai.inference', /\.ai\.azure\.com$/],
  ['aws.bedrock', /(^|\.)bedrock[\w.-]*\.(amazonaws\.com|api\.aws)$/],
  ['gcp.gemini', /^generativelanguage\.googleapis\.com$/],
  ['gcp.vertex_ai', /aiplatform\.googleapis\.com$/],
  ['gcp.gen_ai', /\.googleapis\.com$/],
  ['cohere', /\.cohere\.(ai|com)$/],
  ['deepseek', /\.deepseek\.com$/],
  ['groq', /\.groq\.com$/],
  ['mistral_ai', /\.mistral\.ai$/],
  ['moonshot_ai', /\.moonshot\.(ai|cn)$/],
  ['perplexity', /\.perplexity\.ai$/],
  ['x_ai', /\.x\.ai$/],
  ['openrouter', /(^|\.)openrouter\.ai$/],
  ['together_ai', /\.together\.(ai|xyz)$/],
] as const;

export type Vendor = (typeof VENDOR_HOSTS)[number][0];

export function vendorOf({ hostname }: URL): Vendor | undefined {
  return VENDOR_HOSTS.find(([, host]) => host.test(hostname))?.[0];
}

/** For `gen_ai.provider.name`. A server that is not known goes by the API that it speaks. */
export function telemetryNameOf({ provider, base_url = '' }: Pick<Model, 'provider' | 'base_url'>): string {
  const url = provider === 'scripted' ? null : URL.parse(base_url);
  return (url && vendorOf(url)) ?? provider;
}

interface Served {
  vendor?: Vendor;
  model: string;
}

export function isOpenAiHost({ vendor }: Served): boolean {
  return vendor === 'openai' || vendor === 'azure.ai.openai';
}

/** Claude's rules hold behind any gateway. */
export function isClaude({ vendor, model }: Served): boolean {
  return vendor === 'anthropic' || /claude/i.test(model);
}

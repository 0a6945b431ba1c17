import { telemetryNameOf } from './vendors';

it.each([
  ['openai-compatible', 'https://api.groq.com/openai/v1', 'groq'],
  ['openai-compatible', 'https://generativelanguage.googleapis.com/v1beta/openai', 'gcp.gemini'],
  ['openai-compatible', 'https://us-east5-aiplatform.googleapis.com/v1', 'gcp.vertex_ai'],
  ['openai-compatible', 'https://api.mistral.ai/v1', 'mistral_ai'],
  ['openai-compatible', 'https://api.x.ai/v1', 'x_ai'],
  ['openai-compatible', 'https://bedrock-runtime.us-west-2.amazonaws.com/openai/v1', 'aws.bedrock'],
  ['openai-compatible', 'https://api.groq.com.example.org/v1', 'openai-compatible'],
  ['openai', 'https://shop.openai.azure.com/openai/v1', 'azure.ai.openai'],
  ['anthropic', 'https://api.deepseek.com/anthropic', 'deepseek'],
  ['anthropic', undefined, 'anthropic'],
] as const)('names %s at %s %s', (provider, base_url, name) => {
  expect(telemetryNameOf({ provider, base_url })).toBe(name);
});

import { takeProviders } from './providers';

describe('the providers that test:live tries', () => {
  it('are none without a TOOLBUS_LIVE_* key, whatever other keys are set', () => {
    const { chosen, skipped } = takeProviders({
      OPENAI_API_KEY: 'for something else',
      ANTHROPIC_API_KEY: 'for something else',
      TOOLBUS_LIVE_GEMINI_KEY: ' ',
      TOOLBUS_LIVE_GROQ_MODEL: 'a model without a key',
    });
    expect(chosen).toEqual([]);
    expect(skipped).toHaveLength(8);
    expect(skipped).toContainEqual({ name: 'GROQ', variable: 'TOOLBUS_LIVE_GROQ_KEY' });
  });

  it('each get their own key and overrides, and nothing from other variables', () => {
    const { chosen, skipped } = takeProviders({
      TOOLBUS_LIVE_OPENAI_KEY: 'first\n',
      OPENAI_BASE_URL: 'http://127.0.0.1:1/v1',
      TOOLBUS_LIVE_MISTRAL_KEY: 'second',
      TOOLBUS_LIVE_MISTRAL_MODEL: 'mine',
      TOOLBUS_LIVE_MISTRAL_BASE_URL: 'http://127.0.0.1:2/v1',
    });
    expect(chosen).toEqual([
      { name: 'OPENAI', model: { provider: 'openai', model: expect.any(String), api_key: 'first' } },
      {
        name: 'MISTRAL',
        model: {
          provider: 'openai-compatible',
          model: 'mine',
          base_url: 'http://127.0.0.1:2/v1',
          api_key: 'second',
        },
      },
    ]);
    expect(skipped).toHaveLength(6);
  });

  it('leave no key for child processes to inherit', () => {
    const env = { TOOLBUS_LIVE_OPENAI_KEY: 'private', PATH: '/bin' };
    expect(takeProviders(env).chosen).toHaveLength(1);
    expect(env).toEqual({ PATH: '/bin' });
  });

  it('are not tried if a variable is misspelt, and its value is not shown', () => {
    const select = () => takeProviders({ TOOLBUS_LIVE_OPENAI_API_KEY: 'private' });
    expect(select).toThrow(/^Unknown: TOOLBUS_LIVE_OPENAI_API_KEY\./);
    expect(select).not.toThrow(/private/);
  });
});

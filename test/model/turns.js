const assert = require('node:assert/strict');
const { randomInt } = require('node:crypto');
const { fakeEndpoint, until } = require('#testing');

const LONGEST_TURN_MS = 1_800_000;
const WEATHER_PROMPT = 'You do not know the weather. Call get_weather, then tell the user its result.';

/** Gives a turn once it has ended, and fails unless it completed. */
async function completeTurn(api, fields) {
  const { id } = await api.post('/v1/turns', { ...fields, wait: false });
  const ended = async () => {
    const turn = await api.get(`/v1/turns/${id}`);
    return turn.finished_at && turn;
  };
  const turn = await until('the turn to end', ended, LONGEST_TURN_MS);
  assert.ok(turn.status === 'completed', `The turn ended with ${turn.error?.code}: ${turn.error?.message}`);
  return turn;
}

/** Fails unless the tenant's model named `main` calls a webhook once and answers from its result. */
async function askWeather(api, city, turnFields = {}) {
  // Drawn now, so that the answer can only have come from the webhook.
  const degrees = randomInt(31, 50);
  const webhook = await fakeEndpoint({ body: { city, temperature_celsius: degrees } });
  try {
    await api.put('/v1/tools/get_weather', {
      description: 'The current temperature in a city',
      parameters: { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] },
      target: { type: 'webhook', url: webhook.url },
    });
    const agent = { model: 'main', prompt: WEATHER_PROMPT, tools: ['get_weather'], max_steps: 4 };
    await api.put('/v1/agents/forecaster', agent);

    const input = `What is the temperature in ${city}?`;
    const turn = await completeTurn(api, { agent: 'forecaster', input, ...turnFields });
    const calls = webhook.requests.map(({ text }) => text);
    const story = `called ${calls.join(', ') || 'nothing'}, then said ${JSON.stringify(turn.output)}`;
    assert.ok(calls.length === 1 && calls[0].includes(city), `Expected one call for ${city}. It ${story}`);
    assert.ok(new RegExp(`\\b${degrees}\\b`).test(turn.output), `Expected ${degrees} degrees. It ${story}`);
    assert.equal(turn.stop_reason, 'answer');
    return { turn, degrees, story };
  } finally {
    await webhook.stop();
  }
}

module.exports = { askWeather, completeTurn };

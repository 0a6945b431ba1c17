// Saves the receptionist's secrets, definitions and suite. Running it again changes only what differs.
const { readFileSync } = require('node:fs');
const { join } = require('node:path');

const SECRETS = ['TWILIO_AUTH_TOKEN', 'CAL_API_KEY', 'PATIENTS_KEY'];
const REQUIRED = ['TOOLBUS_API_KEY', ...SECRETS, 'CAL_EVENT_TYPE_ID', 'STAFF_NUMBER'];
const settings = {
  TOOLBUS_URL: 'http://127.0.0.1:8080',
  PATIENTS_URL: 'http://127.0.0.1:8090',
  CAL_URL: 'https://api.cal.com',
  ...process.env,
};

function readJson(file) {
  const withSettings = (_key, value) =>
    typeof value === 'string' ? value.replace(/\$([A-Z_]+)/g, (_text, name) => settings[name]) : value;
  const text = new TextDecoder().decode(readFileSync(join(__dirname, file)));
  return JSON.parse(text, withSettings);
}

async function save(kind, name, body) {
  const reply = await fetch(new URL(`/v1/${kind}/${name}`, settings.TOOLBUS_URL), {
    method: 'PUT',
    headers: { authorization: `Bearer ${settings.TOOLBUS_API_KEY}` },
    body: JSON.stringify(body),
  });
  const saved = await reply.json();
  if (!reply.ok) throw new Error(`${kind}/${name}: ${saved.detail}`);
  return saved;
}

async function setUp() {
  const missing = REQUIRED.filter((name) => !settings[name]);
  if (missing.length > 0) throw new Error(`Set ${missing.join(', ')} first.`);
  for (const name of SECRETS) await save('secrets', name, { value: settings[name] });
  for (const [kind, definitions] of Object.entries(readJson('definitions.json'))) {
    for (const [name, body] of Object.entries(definitions)) {
      const { voice_url } = await save(kind, name, body);
      if (voice_url) console.log(`Set the Twilio number's voice webhook (POST) to ${voice_url}`);
    }
  }
  const { name, agent, cases } = readJson('suite.json');
  await save('suites', name, { agent, cases });
}

setUp().catch((error) => {
  console.error([error.message, error.cause?.message].filter(Boolean).join(': '));
  process.exitCode = 1;
});

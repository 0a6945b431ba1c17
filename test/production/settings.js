const assert = require('node:assert/strict');
const { SETTINGS } = require('#config');

const VARIABLES = Object.values(SETTINGS).map(({ variable }) => variable);

/** Who may hold each secret. */
const HOLDERS = {
  DATABASE_URL: ['registry', 'orchestrator', 'executor', 'billing', 'migrate'],
  TOOLBUS_DATABASE_KEY_FILE: ['registry', 'orchestrator', 'executor', 'billing', 'migrate'],
  TOOLBUS_ADMIN_KEY: ['gateway'],
  TOOLBUS_SECRET_KEY: ['registry'],
  TOOLBUS_PREVIOUS_SECRET_KEYS: ['registry'],
  TOOLBUS_STRIPE_KEY: ['billing'],
  TOOLBUS_S3_ACCESS_KEY_ID: ['orchestrator'],
  TOOLBUS_S3_SECRET_ACCESS_KEY: ['orchestrator'],
};

function assertSettingsSuit(component, names) {
  for (const name of names) {
    const variable = VARIABLES.includes(name) ? name : name.replace(/_FILE$/, '');
    assert(VARIABLES.includes(variable), `${component} is given ${name}, which no service reads`);
    assert(
      HOLDERS[variable]?.includes(component) ?? true,
      `${component} is given ${name}, and has no use for it`,
    );
  }
}

module.exports = { assertSettingsSuit };

// Keeps a Toolbus from counting its work for insights, to show what that costs.
const { hook } = require('../../chaos/preload/hook');

hook('services/executor/src/insights/call-ending#endingOf', () => undefined);
hook('services/orchestrator/src/insights/endings#endingsOf', () => []);

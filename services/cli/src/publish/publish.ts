import { type Agent, AgentOperations, etagOf, ignoredVersionFields, PublishAgent } from '#contracts';
import { differencesOf, type JsonObject, withoutKeys } from '#json';
import { differenceLine } from '../apply/report';
import { pendingDraftOf } from '../client/agent-versions';
import type { Work } from '../client/client-command';
import { print, printJson } from '../client/printing';

interface PublishOptions {
  version?: number;
  suite?: string;
}

export const publish: Work<PublishOptions> = async (api, { version, suite, json }, name) => {
  const params = { name };
  const chosen =
    version === undefined
      ? await pendingDraftOf(api, name)
      : await api.request<Agent>(AgentOperations.getVersion, { params: { name, version: `${version}` } });
  const serving = await api.find<Agent>(AgentOperations.get, { params });

  if (!chosen || chosen.version === serving?.version) {
    if (json) printJson(serving);
    else print(`Nothing to publish: ${name} serves version ${serving?.version}.`);
    return;
  }
  if (!json) print(changeText(serving, chosen));
  const published = await api.request<Agent>(PublishAgent, {
    params,
    body: { version: chosen.version, suite },
    // So that the difference that was shown is the one that takes effect.
    ifMatch: serving && etagOf(serving),
  });
  if (json) printJson(published);
  else print(`Published: ${name} serves version ${published.version}.`);
};

function changeText(serving: Agent | undefined, chosen: Agent): string {
  const heading = serving
    ? `~ agent ${chosen.name}, version ${serving.version} -> ${chosen.version}`
    : `+ agent ${chosen.name}, version ${chosen.version}`;
  const differences = differencesOf(serving ? bodyOf(serving) : {}, bodyOf(chosen));
  return [heading, ...differences.map(differenceLine)].join('\n');
}

function bodyOf(agent: Agent): JsonObject {
  return withoutKeys(agent as unknown as JsonObject, [...Object.keys(ignoredVersionFields), 'draft']);
}

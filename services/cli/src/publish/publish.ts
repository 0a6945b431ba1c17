import { type Agent, AgentOperations, etagOf, ignoredVersionFields, PublishAgent } from '#contracts';
import { differencesOf, type JsonObject, withoutKeys } from '#json';
import type { Work } from '../client/client-command';
import { print, printJson } from '../client/printing';
import { differenceLines } from './difference-lines';

interface PublishOptions {
  version?: number;
  suite?: string;
}

export const publish: Work<PublishOptions> = async (api, { version, suite, json }, name) => {
  const params = { name };
  // Read first, so that any later change of it fails the condition below.
  const serving = await api.find<Agent>(AgentOperations.get, { params });
  const chosen = await (version === undefined
    ? api.request<Agent>(AgentOperations.get, { params, query: { include_drafts: true } })
    : api.request<Agent>(AgentOperations.getVersion, { params: { name, version: `${version}` } }));
  const isServing = chosen.version === serving?.version;

  if (!json && !isServing) print(changeText(serving, chosen));
  // Also for a version that serves already, so that success always means that it has passed the suite.
  const published = await api.request<Agent>(PublishAgent, {
    params,
    body: { version: chosen.version, suite },
    // So that the difference that was shown is the one that takes effect.
    ifMatch: serving && etagOf(serving),
  });
  if (json) printJson(published);
  else
    print(`${isServing ? 'Nothing to publish' : 'Published'}: ${name} serves version ${published.version}.`);
};

function changeText(serving: Agent | undefined, chosen: Agent): string {
  const heading = serving
    ? `~ agent ${chosen.name}, version ${serving.version} -> ${chosen.version}`
    : `+ agent ${chosen.name}, version ${chosen.version}`;
  const differences = differencesOf(serving ? bodyOf(serving) : {}, bodyOf(chosen));
  return [heading, ...differences.flatMap(differenceLines)].join('\n');
}

function bodyOf(agent: Agent): JsonObject {
  return withoutKeys(agent as unknown as JsonObject, [...Object.keys(ignoredVersionFields), 'draft']);
}

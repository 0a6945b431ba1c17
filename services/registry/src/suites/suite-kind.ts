import { Name, type SuiteCase, type SuiteInput, SuiteOperations } from '#contracts';
import type { DefinitionKind } from '../definitions/definition-kind';
import { checkDefined, type Use } from '../definitions/uses';
import { checkOutputSchemas, normaliseSuite, type SuiteBody } from './normalise-suite';

const ADD_USERS = `
  INSERT INTO suite_users (tenant_id, kind, name, user_id) SELECT $1, 'suite', $2, unnest($3::text[])
  ON CONFLICT DO NOTHING`;

export const suiteKind: DefinitionKind<SuiteInput, SuiteBody> = {
  name: 'suite',
  nameShape: Name,
  operations: SuiteOperations,
  isVerbatim: true,
  normalise: normaliseSuite,

  async link(suite, _name, rows) {
    await checkOutputSchemas(suite);
    const uses = usesOfSuite(suite);
    for (const use of uses) await checkDefined(rows, use, { includeDrafts: true });
    return uses;
  },

  async indexVersion({ manager, tenant_id }, name, { cases }) {
    await manager.query(ADD_USERS, [tenant_id, name, cases.flatMap(({ user }) => user ?? [])]);
  },

  mapCredentials: (suite) => suite,
};

/** Its agent, and each model where it is first named. */
export function usesOfSuite({ agent, cases }: SuiteBody): Use[] {
  const models = new Map<string, Use>();
  for (const use of cases.flatMap((each, index) => modelsOf(each, `cases[${index}]`)))
    if (!models.has(use.name)) models.set(use.name, use);
  return [{ kind: 'agent', name: agent, field: 'agent' }, ...models.values()];
}

function modelsOf({ simulate, expect, turns = [] }: SuiteCase, at: string): Use[] {
  return [
    { name: simulate?.model, field: `${at}.simulate.model` },
    { name: expect?.judge?.model, field: `${at}.expect.judge.model` },
    ...turns.map((turn, index) => ({
      name: turn.expect?.judge?.model,
      field: `${at}.turns[${index}].expect.judge.model`,
    })),
  ].flatMap(({ name, field }) => (name === undefined ? [] : [{ kind: 'model', name, field }]));
}

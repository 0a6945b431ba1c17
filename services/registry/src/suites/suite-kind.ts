import { Name, type SuiteCase, type SuiteInput, SuiteOperations } from '#contracts';
import type { DefinitionKind } from '../definitions/definition-kind';
import { checkDefined, type Use } from '../definitions/uses';
import { normaliseSuite, type SuiteBody } from './normalise-suite';

export const suiteKind: DefinitionKind<SuiteInput, SuiteBody> = {
  name: 'suite',
  nameShape: Name,
  operations: SuiteOperations,
  isVerbatim: true,
  normalise: normaliseSuite,

  async link({ agent, cases }, _name, rows) {
    const uses = [
      await checkDefined(rows, { kind: 'agent', name: agent, field: 'agent' }, { includeDrafts: true }),
    ];
    const models = new Set<string>();
    for (const use of cases.flatMap((each, index) => modelsOf(each, `cases[${index}]`))) {
      if (!models.has(use.name)) uses.push(await checkDefined(rows, use));
      models.add(use.name);
    }
    return uses;
  },

  mapCredentials: (suite) => suite,
};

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

import { type ImportRule, invalidField } from '#contracts';
import { ownValue } from '#json';
import { isOutputPath } from '#placeholders';
import { checkNoSecrets } from '../../definitions/field-checks';
import { normaliseSettings } from '../../tools/settings';
import { matchesAny } from '../converting/operation-filter';
import type { OperationLabel } from '../converting/source';
import type { Rules } from './apply-rules';

/** Refuses what could fit no tool at all. */
export function checkRules(rules: ImportRule[] = []): void {
  for (const [index, rule] of rules.entries()) {
    const at = `rules[${index}]`;
    const { match, inputs = {}, ...others } = normaliseSettings(rule, `${at}.`);
    if (Object.keys(rule).length === 1)
      throw invalidField(at, 'sets nothing; add a setting such as "approval": true');
    if (rule.mode === 'mock')
      throw invalidField(`${at}.mode`, 'cannot be mock, as an imported tool has no mock.output; use dry_run');
    for (const [field, value] of Object.entries({ match, ...others }))
      checkNoSecrets(value, `${at}.${field}`);
    for (const [name, input] of Object.entries(inputs)) {
      if (input.visible !== false) checkNoSecrets(input.default, `${at}.inputs.${name}.default`);
    }
    const { hidden = [], variables = {} } = rule.outputs ?? {};
    const unfit = [...hidden, ...Object.values(variables)].find((path) => !isOutputPath(path));
    if (unfit !== undefined)
      throw invalidField(`${at}.outputs`, `has "${unfit}", which is not a path such as hours[].raw`);
  }
}

/**
 * Says which parts of the rules did nothing. A rule may be meant for operations to come, but a mistyped name of a
 * hidden input would show just what it was meant to hide, so only a refresh lets that pass.
 */
export function idleRuleNotes(
  given: ImportRule[] = [],
  applied: Rules,
  chosen: OperationLabel[],
  isRefresh: boolean,
): string[] {
  return given.flatMap(({ match, inputs }, index) => {
    const patterns = [match].flat();
    const idle = patterns.filter((pattern) => !chosen.some((label) => matchesAny([pattern], label)));
    const listed = idle.slice(0, 20).map((pattern) => `"${pattern}"`);
    const notes =
      idle.length > 0 ? [`rules[${index}]: no chosen operation matches ${listed.join(', ')}.`] : [];
    if (idle.length === patterns.length) return notes;
    for (const name of applied.unmetInputs(index)) {
      const field = `rules[${index}].inputs.${name}`;
      const fault = 'is not a parameter of any tool that the rule matches';
      if (!isRefresh && ownValue(inputs, name)?.visible === false) throw invalidField(field, fault);
      notes.push(`${field} ${fault}.`);
    }
    return notes;
  });
}

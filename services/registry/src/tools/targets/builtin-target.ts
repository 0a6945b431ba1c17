import { BUILTINS, CalConfig, invalidField, isBuiltinName } from '#contracts';
import type { Builtin, BuiltinTarget } from '#contracts';
import { mergeObjects } from '#json';
import { placeholdersIn } from '#placeholders';
import { checkHeaderValue, checkShape, checkTimeZone, choicesOf } from '../../definitions/field-checks';
import { checkNoHiddenInputs } from './agent-target';
import type { TargetType } from './target-type';
import { checkUrlTemplate } from './url-template';

export const builtinTarget: TargetType<BuiltinTarget> = {
  defaults(target) {
    const { description, parameters, idempotent, outputs } = builtinOf(target);
    return { description, parameters, idempotent, ...(outputs && { outputs }) };
  },

  check(target, tool, at) {
    if (target.name === 'book_appointment_cal' && tool.idempotent) {
      throw invalidField(
        'idempotent',
        'must be false: Cal.com would take a repeated request as another booking',
      );
    }
    if (target.name === 'write_code' && at === 'target.') checkNoHiddenInputs(tool);
    const shape = builtinOf(target).config;
    checkShape(shape, target.config ?? {}, `${at}config`);
    if (shape === CalConfig) checkEventType(target.config as CalConfig, `${at}config`);
    checkCommonFields(target.config ?? {}, `${at}config`);
  },

  overridable: 'config',
  override: (target, { config = {} }) => ({ ...target, config: mergeObjects(target.config ?? {}, config) }),
};

function builtinOf({ name }: BuiltinTarget): Builtin {
  if (isBuiltinName(name)) return BUILTINS[name];
  throw invalidField('target.name', `must be one of: ${choicesOf(Object.keys(BUILTINS))}`);
}

function checkEventType(
  { event_type_id, event_type_slug, username, team_slug }: CalConfig,
  field: string,
): void {
  if (event_type_id === undefined && !(event_type_slug && (username ?? team_slug))) {
    throw invalidField(field, 'needs event_type_id, or event_type_slug with username or team_slug');
  }
}

function checkCommonFields({ api_key, base_url, time_zone }: Partial<CalConfig>, field: string): void {
  checkHeaderValue(api_key, `${field}.api_key`);
  if (base_url && /[?#]/.test(base_url))
    throw invalidField(`${field}.base_url`, 'must have no query or fragment');
  if (base_url) checkUrlTemplate(base_url, `${field}.base_url`);
  if (time_zone && placeholdersIn(time_zone).length === 0) checkTimeZone(time_zone, `${field}.time_zone`);
}

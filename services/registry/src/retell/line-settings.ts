import { PhoneLineInput } from '#contracts';
import { type JsonObject, ownValue } from '#json';
import { checkShape } from '../definitions/field-checks';
import type { ConfigReader } from './config-reader';

type LineField = keyof typeof PhoneLineInput.properties;

/** Adds to the request's phone line what Retell's agent says about silence and keys, or reports why not. */
export function withAgentSettings(agent: ConfigReader, line: JsonObject | undefined): JsonObject | undefined {
  const keypad = agent.part('user_dtmf_options');
  const settings: [holder: ConfigReader, key: string, field: LineField][] = [
    [agent, 'reminder_trigger_ms', 'reminder_after_ms'],
    [agent, 'reminder_max_count', 'max_reminders'],
    [agent, 'end_call_after_silence_ms', 'hang_up_after_ms'],
    [keypad, 'timeout_ms', 'keypad_timeout_ms'],
  ];
  const imported: JsonObject = {};
  for (const [holder, key, field] of settings) {
    const value = holder.value(key);
    if (value === undefined) continue;
    if (!line) {
      holder.report(key, `It is a phone line's ${field}. Give the import a phone_line, or set it on yours.`);
    } else if ((ownValue(line, field) ?? value) !== value) {
      holder.report(key, `The request's phone_line sets ${field} itself.`);
    } else {
      holder.unlessRefused(key, () => {
        checkShape(PhoneLineInput.properties[field], value, field);
        imported[field] = value;
      });
    }
  }
  keypad.reportUnread({}, 'A keypad entry ends at "#" or after a pause.');
  return line && { ...line, ...imported };
}

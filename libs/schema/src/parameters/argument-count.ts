import { LIMITS, ToolbusError } from '#contracts';
import { type JsonObject, memberCount } from '#json';

/** Adding or hiding one argument copies all the others, which is done in one piece. Throws `too_large`. */
export function checkArgumentCount(args: JsonObject): void {
  if (memberCount(args) <= LIMITS.argumentsPerCall) return;
  const detail = `There may be ${LIMITS.argumentsPerCall} arguments at most. Put the others inside one of them.`;
  throw new ToolbusError('too_large', detail);
}

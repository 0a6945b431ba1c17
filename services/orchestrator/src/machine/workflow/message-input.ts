import { isJsonObject, type Json, type JsonObject, ownValue } from '#json';
import { declaredParameterNames } from '#schema';
import { type ContentPart, joinedText } from '../../messages/history-message';
import { filesOfParts } from '../../messages/message';

/**
 * The parameters that a user's message fills. Its files' ids go in order to the file parameters, and any that are
 * left to `files`. Its text goes to `message`, or else to the first text parameter. A variable keeps its parameter,
 * but for those two names.
 */
export function messageInput(
  message: ContentPart[],
  parameters: JsonObject,
  variables: JsonObject,
): Map<string, Json> {
  const declared = declaredParameterNames(parameters);
  const schemaOf = (name: string): JsonObject => {
    const schema = isJsonObject(parameters.properties) ? ownValue(parameters.properties, name) : undefined;
    return isJsonObject(schema) ? schema : {};
  };
  const open = declared.filter((name) => !Object.hasOwn(variables, name));
  const hasRoom = (name: string): boolean =>
    declared.includes(name) || parameters.additionalProperties !== false;

  const input = new Map<string, Json>();
  const ids = filesOfParts(message).map(({ id }) => id);
  for (const name of open) {
    if (ids.length === 0) break;
    const { format, items } = schemaOf(name);
    if (format === 'binary') input.set(name, ids.shift() as string);
    else if (isJsonObject(items) && items.format === 'binary') input.set(name, ids.splice(0));
  }
  if (ids.length > 0 && hasRoom('files') && !input.has('files')) input.set('files', ids);

  const firstText = open.find(
    (name) => schemaOf(name).type === 'string' && schemaOf(name).format !== 'binary',
  );
  const receiver = declared.includes('message') ? 'message' : (firstText ?? 'message');
  return hasRoom(receiver) ? new Map([[receiver, joinedText(message)], ...input]) : input;
}

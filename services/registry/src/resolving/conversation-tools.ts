import { type EffectiveTool, invalidField, isOwnTool, type OwnTool, type WebhookTarget } from '#contracts';
import { ownValue } from '#json';
import { placeholdersIn } from '#placeholders';
import { normaliseParameters } from '#schema';
import type { LocatedEntry } from '../agents/entries';
import { isLiteral, mapCredentialFields } from '../definitions/credentials';
import { checkNoSecrets } from '../definitions/field-checks';
import { checkOnce } from '../tools/check-once';
import { checkExamples } from '../tools/examples';
import { checkSettings, normaliseSettings } from '../tools/settings';
import { targetTypeOf } from '../tools/targets/target-types';
import { valuesReplacedBy } from '../tools/targets/webhook-target';

/** One of a conversation's `tools`: a whole definition, or an entry that names a saved tool. */
export type AddedTool = { own: EffectiveTool } | LocatedEntry;

/** The checks that need no saved definition. */
export function normaliseAddedTool({ entry, field }: LocatedEntry): AddedTool {
  if (isOwnTool(entry)) return { own: resolveOwnTool(entry, field) };
  // Its approval is left as it is: anything but `true` is refused later.
  const { approval, ...settings } = entry;
  return { entry: { ...entry, ...normaliseSettings(settings, `${field}.`) }, field };
}

/**
 * A key with only the run scope can give a conversation its tools. So unlike an agent's entry, one of these
 * cannot reach a secret, send a tool's credentials elsewhere, lift an approval or a `once`, change a hidden input
 * or pass for another user. `tool` has the overrides of the agent's patterns.
 */
export function checkConversationEntry({ entry, field }: LocatedEntry, tool: EffectiveTool): void {
  const at = `${field}.`;
  if (entry.config) throw invalidField(`${at}config`, 'can be overridden only by an agent');
  if (entry.approval !== undefined && entry.approval !== true) {
    throw invalidField(`${at}approval`, 'can only be true here; an agent may set any approval');
  }
  if (entry.once && tool.added_once)
    throw invalidField(
      `${at}once`,
      "is set by one of the agent's patterns, so only the agent can override it",
    );
  const { inputs: toolInputs, target } = tool;
  const hidden = Object.keys(entry.inputs ?? {}).find(
    (name) => ownValue(toolInputs, name)?.visible === false,
  );
  if (hidden)
    throw invalidField(`${at}inputs.${hidden}`, 'is hidden by the tool, so only an agent can override it');
  const namingUser = Object.keys(entry.headers ?? {}).find((name) => namesUser(target, name));
  if (namingUser) {
    const message = "holds the tool's {system.user}, so only an agent can override it";
    throw invalidField(`${at}headers.${namingUser}`, message);
  }
  checkNoSecrets(entry.headers, `${at}headers`);
  checkNoSecrets(entry.inputs, `${at}inputs`);
  mapCredentialFields(entry, { field: at, slot: '' }, (credential) => {
    if (!isLiteral(credential.value)) return credential.value;
    throw invalidField(credential.field, 'is a credential, which only a tool or an agent can keep secret');
  });
}

function namesUser(target: EffectiveTool['target'], header: string): boolean {
  if (!target || targetTypeOf(target).overridable !== 'headers') return false;
  return placeholdersIn(valuesReplacedBy(header, target as WebhookTarget)).includes('system.user');
}

/** A whole definition that a conversation brings. A key with only the run scope can, so it reaches no secret. */
function resolveOwnTool(tool: OwnTool, field: string): EffectiveTool {
  const at = `${field}.`;
  if (!tool.target.group) throw invalidField(`${at}target.group`, 'is required');
  checkNoSecrets(tool.inputs, `${at}inputs`);
  const parameters = normaliseParameters(tool.parameters, `${at}parameters`);
  const effective = { ...normaliseSettings(tool, at), parameters, version: null };
  checkSettings(effective, at);
  checkOnce(effective.once, effective, at);
  checkExamples(effective, at);
  return effective;
}

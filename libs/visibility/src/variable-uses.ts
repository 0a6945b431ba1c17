import { CREDENTIAL_HEADER, type EffectiveTool, type Target, type VariableUses } from '#contracts';
import { type Json, type JsonObject, objectOf, ownValue, withoutKeys } from '#json';
import { placeholdersIn, valueAt } from '#placeholders';

/** The pattern for credentials matches these too, and their values must stay readable in replies. */
const HARMLESS_HEADER = /author(?!i)|idempoten/i;
const QUERY_CREDENTIAL =
  /[?&](?:api[-_]?key|(?:access|auth|api|session)[-_]?token|token|(?:client[-_]?)?secret|password)=([^&#]*)/gi;
const ALL_VARIABLES = 'vars';

const known = new WeakMap<EffectiveTool, VariableUses>();

/** The paths of the variables that a template names, such as `vars.card.number`. */
export function variablePathsIn(template: Json): string[] {
  return placeholdersIn(template).filter((path) => /^vars(?:$|[.[])/.test(path));
}

export function mergeUses(all: VariableUses[]): VariableUses {
  const merged = (field: keyof VariableUses): string[] | undefined => {
    const paths = new Set(all.flatMap((uses) => uses[field] ?? []));
    return paths.size > 0 ? [...paths] : undefined;
  };
  return { read: merged('read'), hidden_inputs: merged('hidden_inputs'), credentials: merged('credentials') };
}

/** The variables that a tool reads, and those of them that fill a hidden input or a credential. */
export function variableUsesOf(tool: EffectiveTool): VariableUses {
  let uses = known.get(tool);
  if (uses) return uses;
  const { target, inputs = {}, nested_uses = {} } = tool;
  const defaults = Object.values(inputs).map((input) => input.default ?? null);
  const read = [...variablePathsIn(defaults), ...targetPathsOf(target)];
  if (read.length === 0) return nested_uses;

  const hiddenDefaults = Object.values(inputs).map(
    (input) => (input.visible === false && input.default) || null,
  );
  const credentials = target ? credentialTemplatesOf(target) : [];
  const inputsInCredentials = placeholdersIn(credentials).flatMap((path) => {
    const name = /^input\.([^.[]+)/.exec(path)?.[1];
    return name ? [ownValue(inputs, name)?.default ?? null] : [];
  });
  const own = {
    read,
    hidden_inputs: variablePathsIn(hiddenDefaults),
    credentials: variablePathsIn([credentials, inputsInCredentials]),
  };
  known.set(tool, (uses = mergeUses([own, nested_uses])));
  return uses;
}

/** The values, by path, of the variables that reach the target beside the arguments. */
export function variablesReadBy(tool: EffectiveTool, variables: JsonObject): JsonObject {
  const paths = [...targetPathsOf(tool.target), ...(tool.nested_uses?.read ?? [])];
  // What a call captures would otherwise make its own repeat look like another call.
  const valueOf = (path: string): Json | undefined =>
    path === ALL_VARIABLES
      ? withoutKeys(variables, Object.keys(tool.outputs?.variables ?? {}))
      : valueAt({ vars: variables }, path);
  return objectOf(paths.map((path) => [path, valueOf(path) ?? null]));
}

function targetPathsOf(target: Target | undefined): string[] {
  const sendsAll = target?.type === 'webhook' && target.retell && !target.retell.args_at_root;
  return [...variablePathsIn(target ?? null), ...(sendsAll ? [ALL_VARIABLES] : [])];
}

function credentialTemplatesOf(target: Target): Json[] {
  if (target.type === 'builtin') return [target.config?.api_key ?? null];
  if (target.type === 'worker' || target.type === 'workflow' || target.type === 'agent') return [];
  const { url = '', api_key = '', headers = {} } = target;
  const { retell, placements = {} } = target.type === 'webhook' ? target : {};
  const placed = Object.entries(placements).filter(
    ([argument, { in: place, name = argument }]) =>
      place === 'cookie' || (place === 'header' && isCredentialHeader(name)),
  );
  return [
    api_key,
    retell?.api_key ?? '',
    keyInBasicAuth(('basic_auth' in target && target.basic_auth) || ''),
    ...Object.entries(headers).flatMap(([name, value]) => (isCredentialHeader(name) ? value : [])),
    ...[...url.matchAll(QUERY_CREDENTIAL)].map(([, value = '']) => value),
    ...placed.map(([argument]) => `{input.${argument}}`),
  ];
}

function isCredentialHeader(name: string): boolean {
  return CREDENTIAL_HEADER.test(name) && !HARMLESS_HEADER.test(name);
}

/** Beside a real password, the user name is no secret. */
function keyInBasicAuth(template: string): string {
  const [user = '', ...rest] = template.split(':');
  const password = rest.join(':');
  return password.includes('{') ? password : user;
}

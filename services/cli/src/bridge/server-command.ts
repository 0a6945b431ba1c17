import { getDefaultEnvironment } from '@modelcontextprotocol/client/stdio';
import { CommandError } from '../client/command-error';

/** Beside the SDK's own list, which has PATH and HOME. */
const HARMLESS_VARIABLES = ['LANG', 'LC_ALL', 'TMPDIR', 'TZ'];

export interface ServerCommand {
  program: string;
  args: string[];
  env: Record<string, string>;
}

/** The server gets only the variables that are named, so no key of the user's reaches it by chance. */
export function serverCommandOf([program, ...args]: string[], variables: string[] = []): ServerCommand {
  if (!program) {
    const example = 'toolbus bridge -- npx -y @modelcontextprotocol/server-filesystem ~/notes';
    throw new CommandError('invalid_request', `Give the MCP server's command after --, as in: ${example}`);
  }
  const inherited = HARMLESS_VARIABLES.filter((name) => process.env[name] !== undefined);
  const named = Object.fromEntries([...inherited, ...variables].map(variableOf));
  return { program, args, env: { ...getDefaultEnvironment(), ...named } };
}

function variableOf(given: string): [string, string] {
  const [, name, value] = /^([^=]+)(?:=(.*))?$/s.exec(given) ?? [];
  if (!name) throw new CommandError('invalid_request', '--env takes NAME or NAME=VALUE.');
  const found = value ?? process.env[name];
  if (found === undefined)
    throw new CommandError('invalid_request', `--env ${name}: that variable is not set.`);
  return [name, found];
}

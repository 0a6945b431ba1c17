import { Command, InvalidArgumentError, Option } from 'commander';
import type { Api } from './api';
import { CommandError, EXIT, EXIT_FOR_ERROR } from './command-error';
import { findServer, type ServerOptions } from './find-server';
import { printJson, printToStderr } from './printing';

interface ClientOptions extends ServerOptions {
  json?: boolean;
  actor?: string;
}

/** Gives the exit code, or nothing for success. */
export type Work<Options> = (
  api: Api,
  options: Options & ClientOptions,
  ...args: string[]
) => Promise<number | void>;

/** Finishes a command that talks to a server. `load` keeps each command's code out of the others' start-up. */
export function clientCommand<Options>(command: Command, load: () => Promise<Work<Options>>): Command {
  return command
    .option('--json', 'print JSON for a program to read')
    .optionsGroup('Server:')
    .addOption(new Option('--url <url>', "the server's address").env('TOOLBUS_URL'))
    .addOption(new Option('--key <key>', "a tenant's API key").env('TOOLBUS_API_KEY'))
    .addOption(new Option('--actor <name>', 'the person whom the audit log names').env('TOOLBUS_ACTOR'))
    .addOption(
      new Option('--data-dir <path>', 'where a local `up` keeps its address and demo key')
        .env('TOOLBUS_DATA_DIR')
        .default('.toolbus'),
    )
    .action(async () => {
      const options = command.opts<Options & ClientOptions>();
      process.stdout.on('error', exitOnBrokenPipe);
      try {
        const server = findServer(options);
        const [{ Api }, work] = await Promise.all([import('./api.js'), load()]);
        process.exitCode =
          (await work(new Api(server, options.actor || undefined), options, ...command.args)) ?? EXIT.done;
      } catch (error) {
        if (!(error instanceof CommandError)) throw error;
        const { code, message, errors } = error;
        if (options.json) printJson({ code, detail: message, errors });
        else printToStderr(message);
        process.exitCode = EXIT_FOR_ERROR[code] ?? EXIT.failed;
      }
    });
}

/** Standard output can close early, as when it is piped to `head`. */
function exitOnBrokenPipe(error: NodeJS.ErrnoException): void {
  if (error.code !== 'EPIPE') throw error;
  process.exit(EXIT.unread);
}

/** For an option that may be repeated. */
export function collect(value: string, others: string[] = []): string[] {
  return [...others, value];
}

export function countOf(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

export function withAgentVersion(command: Command): Command {
  return command
    .option('--draft', "use the agent's newest draft, or the serving version if there is none")
    .addOption(
      new Option('--agent-version <number>', 'use this version of the agent')
        .argParser(countOf)
        .conflicts('draft'),
    );
}

export function withVariables(command: Command): Command {
  return command
    .option('--var <name=value>', 'set a variable to a text; may be repeated', collect)
    .option('--vars <json>', 'set variables of any type, from a JSON object');
}

import { Argument, Command, Option } from 'commander';
import { CallStatus, Mode, ResolvedOutcome } from '#contracts';
import { clientCommand, countOf, withVariables } from '../client/client-command';

const work = (): Promise<typeof import('./calls.js')> => import('./calls.js');
const NO_WAIT = ['--no-wait', 'do not wait for the call to end'] as const;

export function callCommand(): Command {
  const command = new Command('call')
    .description('run one tool, with no model')
    .argument('<tool>', "the tool's name")
    .argument('[arguments]', 'a JSON object, or - to read it from standard input')
    .addOption(new Option('--mode <mode>', "instead of the tool's own").choices(Mode.enum as string[]))
    .option('--user <id>', 'the end user whose call it is')
    .option('--idempotency-key <key>', 'a repeat with this key joins the first call')
    .option(...NO_WAIT);
  return clientCommand(withVariables(command), async () => (await work()).create);
}

export function callsCommand(): Command {
  const list = new Command('list')
    .description('list calls, newest first')
    .addOption(new Option('--status <status>', 'only these').choices(CallStatus.enum as string[]))
    .option('--tool <name>', 'only those of this tool')
    .option('--conversation <id>', 'only those of this conversation')
    .option('--user <id>', 'only those of this end user')
    .option('--agent <name>', 'only those of this agent')
    .option('--error-code <code>', 'only those that ended with this error')
    .option('--from <time>', 'only from this day or RFC 3339 time on')
    .option('--to <time>', 'only before this time, or to the end of this day')
    .option('--include-tests', "also those of suites' runs")
    .option('--needs-attention', 'only failed and unknown ones that nobody has dealt with')
    .option('--limit <count>', 'at most this many', countOf, 50);
  const show = about('show', 'show one call with its attempts');
  const approve = about('approve', 'let a call that awaits approval run').option(...NO_WAIT);
  const reject = about('reject', 'refuse a call that awaits approval').option(
    '--reason <text>',
    'told to the model',
  );
  const retry = about('retry', 'send a failed or unknown call again, as a new call').option(...NO_WAIT);
  const resolve = about('resolve', 'record what became of an unknown call, or close a failed one')
    .addArgument(new Argument('<outcome>', 'what really happened').choices(ResolvedOutcome.enum as string[]))
    .option('--note <text>', 'how you found out');
  return new Command('calls')
    .description('list, approve, reject, retry and resolve calls')
    .addCommand(clientCommand(list, async () => (await work()).list))
    .addCommand(clientCommand(show, async () => (await work()).show))
    .addCommand(clientCommand(approve, async () => (await work()).approve))
    .addCommand(clientCommand(reject, async () => (await work()).reject))
    .addCommand(clientCommand(retry, async () => (await work()).retry))
    .addCommand(clientCommand(resolve, async () => (await work()).resolve));
}

function about(name: string, description: string): Command {
  return new Command(name).description(description).argument('<id>', "the call's id");
}

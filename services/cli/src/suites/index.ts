import { Command } from 'commander';
import { clientCommand, countOf, withAgentVersion } from '../client/client-command';

export function testCommand(): Command {
  const command = new Command('test')
    .description("run suites against their agents, without reaching any tool's target")
    .argument(
      '[suite...]',
      "files, folders, - for standard input, or saved suites' names; default: all saved",
    );
  withAgentVersion(command)
    .option('--model <name>', "ask this model instead of the agent's own")
    .option('--repeats <count>', 'run each case this many times, all of which must pass', countOf)
    .option('--junit <file>', 'write the results there as JUnit XML');
  return clientCommand(command, async () => (await import('./test-suites.js')).testSuites);
}

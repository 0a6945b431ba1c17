import { Command } from 'commander';
import { clientCommand, countOf } from '../client/client-command';

export function publishCommand(): Command {
  const command = new Command('publish')
    .description("make an agent's draft serve, or an earlier version")
    .argument('<agent>', "the agent's name")
    .option('--version <number>', 'this version, instead of the pending draft', countOf)
    .option('--suite <name>', 'only if that version has passed this suite');
  return clientCommand(command, async () => (await import('./publish.js')).publish);
}

import { Command } from 'commander';
import { clientCommand, collect, withAgentVersion, withVariables } from '../client/client-command';

export function chatCommand(): Command {
  const command = new Command('chat')
    .description('talk to an agent, and see its calls as they run')
    .argument('[agent]', 'the agent; leave it out with --conversation')
    .argument('[message]', 'say this and end; without it, each line of standard input is a turn')
    .option('--conversation <id>', 'go on with this conversation')
    .option('--user <id>', 'the end user whose conversation it is')
    .option('--attach <path>', 'send this file with the first message; may be repeated', collect)
    .option('--save-files <directory>', 'save the files that tools give there');
  return clientCommand(
    withVariables(withAgentVersion(command)),
    async () => (await import('./chat.js')).chat,
  );
}

import { Command } from 'commander';
import { clientCommand } from '../client/client-command';

export function bridgeCommand(): Command {
  const collect = (value: string, others: string[] = []): string[] => [...others, value];
  const bridge = new Command('bridge')
    .summary('serve the tools of an MCP server that speaks stdio')
    .description('run an MCP server that speaks stdio, save its tools, and serve them until Ctrl-C')
    .usage('[options] -- <command> [args...]')
    .argument('[command...]', 'the server, with its arguments')
    .option('--prefix <text>', 'put this before the name of each tool')
    .option('--include <pattern>', 'serve only these: a name with *, or tag:<tag>; may be repeated', collect)
    .option('--exclude <pattern>', 'leave these out; may be repeated', collect)
    .option('--approval <pattern>', 'have these wait for approval; may be repeated', collect)
    .option('--env <name[=value]>', 'pass a variable to the server; may be repeated', collect)
    .option('--force', "replace other tools of the same names, and edits of the server's fields")
    .option('--prune', 'delete the tools that it saved before and no longer serves')
    .showHelpAfterError("(put -- before the server's command)");
  return clientCommand(bridge, async () => (await import('./bridge.js')).bridge);
}

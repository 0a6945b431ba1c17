import { Command, Option } from 'commander';
import { clientCommand } from '../client/client-command';

export function applyCommand(): Command {
  const command = new Command('apply')
    .description('save the definitions in YAML or JSON files, all or none')
    .argument('<path...>', 'files or folders, or - for standard input')
    .option('--dry-run', 'show the changes and save nothing')
    .option('--draft', 'save agents as drafts, and change nothing that serves')
    .addOption(new Option('--in-parts', 'save more than 4 MiB, in several steps').conflicts('dryRun'));
  return clientCommand(command, async () => (await import('./apply.js')).apply);
}

export function exportCommand(): Command {
  const command = new Command('export')
    .description('print every definition, without secrets, as one JSON bundle')
    .option('--yaml', 'print YAML instead');
  return clientCommand(command, async () => (await import('./export.js')).exportBundle);
}

#!/usr/bin/env node
import { Command } from 'commander';
import { applyCommand, exportCommand } from './apply';
import { bridgeCommand } from './bridge';
import { callCommand, callsCommand } from './calls';
import { chatCommand } from './chat';
import { EXIT } from './client/command-error';
import { migrateCommand } from './migrate';
import { publishCommand } from './publish';
import { secretsCommand } from './secrets';
import { serveCommand } from './serve';
import { testCommand } from './suites';
import { upCommand } from './up';

const program = new Command('toolbus')
  .description('Durable tool calls for language models')
  .commandsGroup('Running a server:')
  .addCommand(upCommand())
  .addCommand(serveCommand())
  .addCommand(migrateCommand())
  .commandsGroup('Using one:')
  .addCommand(applyCommand())
  .addCommand(exportCommand())
  .addCommand(testCommand())
  .addCommand(publishCommand())
  .addCommand(callCommand())
  .addCommand(callsCommand())
  .addCommand(chatCommand())
  .addCommand(secretsCommand())
  .addCommand(bridgeCommand())
  .helpCommand(false);

function exitWithUsageErrorCode(command: Command): void {
  command.exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? EXIT.done : EXIT.badInput));
  command.commands.forEach(exitWithUsageErrorCode);
}

exitWithUsageErrorCode(program);
program.parseAsync().catch((error: unknown) => {
  // A plain or configuration error is written for the operator. Any other kind is a bug, and needs its stack.
  const isForOperator = error instanceof Error && ['Error', 'ConfigError'].includes(error.name);
  console.error(isForOperator ? error.message : error);
  process.exit(1);
});

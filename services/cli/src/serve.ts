import { Argument, Command } from 'commander';
import { SERVICES, type ServiceName } from '#contracts';
import { loadServices } from './services';

export function serveCommand(): Command {
  return new Command('serve')
    .description('run services against NATS_URL and DATABASE_URL')
    .addArgument(new Argument('<service...>', 'the services to run').choices([...SERVICES, 'all']))
    .action(async (names: (ServiceName | 'all')[]) => {
      const { serveUntilSignalled } = await import('#runtime');
      const definitions = loadServices(names.includes('all') ? SERVICES : (names as ServiceName[]));
      process.exit(await serveUntilSignalled(definitions, process.env));
    });
}

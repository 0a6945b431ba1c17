import { Controller, Get } from '@nestjs/common';
import { ToolbusError } from '#contracts';
import { Lifecycle } from '#runtime';

@Controller()
export class HealthController {
  constructor(private readonly lifecycle: Lifecycle) {}

  @Get('healthz')
  live(): { status: string } {
    return { status: 'alive' };
  }

  @Get('readyz')
  async ready(): Promise<{ status: string }> {
    if (await this.lifecycle.isReady()) return { status: 'ready' };
    throw new ToolbusError(
      'unavailable',
      'Toolbus is starting or stopping, or cannot reach a server that it needs.',
    );
  }
}

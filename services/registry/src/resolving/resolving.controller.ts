import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { ResolveSetup, ResolveTool, ResolveWorkflow, RevealSecrets } from '#contracts';
import type { PayloadOf, ReplyOf } from '#contracts';
import { Revealer } from '../connections/revealer';
import { Resolver } from './resolver';

@Controller()
export class ResolvingController {
  constructor(
    private readonly resolver: Resolver,
    private readonly revealer: Revealer,
  ) {}

  @MessagePattern(ResolveSetup.subject)
  async setup(
    @Payload()
    { tenant_id, known_digest, agent, agent_version, model, tools }: PayloadOf<typeof ResolveSetup>,
  ): Promise<ReplyOf<typeof ResolveSetup>> {
    const setup = await this.resolver.setup(tenant_id, { agent, agent_version, model, tools });
    return setup.digest === known_digest ? {} : { setup };
  }

  @MessagePattern(ResolveTool.subject)
  tool(@Payload() { tenant_id, name }: PayloadOf<typeof ResolveTool>): Promise<ReplyOf<typeof ResolveTool>> {
    return this.resolver.tool(tenant_id, name);
  }

  @MessagePattern(ResolveWorkflow.subject)
  workflow(
    @Payload() { tenant_id, name, version }: PayloadOf<typeof ResolveWorkflow>,
  ): Promise<ReplyOf<typeof ResolveWorkflow>> {
    return this.resolver.workflow(tenant_id, name, version);
  }

  @MessagePattern(RevealSecrets.subject)
  secrets(@Payload() request: PayloadOf<typeof RevealSecrets>): Promise<ReplyOf<typeof RevealSecrets>> {
    return this.revealer.reveal(request);
  }
}

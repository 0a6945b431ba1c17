import { Controller } from '@nestjs/common';
import { EventPattern, MessagePattern, Payload } from '@nestjs/microservices';
import { Bus } from '#bus';
import { CallChanged, CallSynthesized, hasCallEnded, RenderCallForModel, RenderCallTexts } from '#contracts';
import { type PayloadOf, type ReplyOf, SynthesizeCall, SynthesizeSample } from '#contracts';
import { runInSlices } from '#json';
import { Tracing } from '#telemetry';
import { renderForModel } from './render-for-model';
import { synthesize, userTexts } from './synthesize';

@Controller()
export class SynthesizerController {
  constructor(
    private readonly bus: Bus,
    private readonly tracing: Tracing,
  ) {}

  @EventPattern<string>(CallChanged.subject)
  async onCallChanged(@Payload() record: PayloadOf<typeof CallChanged>): Promise<void> {
    const { tenant_id, revision, call } = record;
    if (!hasCallEnded(call.status)) return this.bus.publish(CallSynthesized, { tenant_id, revision, call });

    // A tool that is not saved has whatever name the model wrote, which is content and may be of any length.
    const tool = call.tool_version === null ? undefined : call.tool;
    const attributes = { 'gen_ai.tool.name': tool, 'gen_ai.tool.call.id': call.id };
    await this.tracing.inSpan(tool ? `synthesize ${tool}` : 'synthesize', { attributes }, async () =>
      this.bus.publish(CallSynthesized, { tenant_id, revision, ...(await runInSlices(synthesize(record))) }),
    );
  }

  @MessagePattern(RenderCallForModel.subject)
  async renderForModel(
    @Payload() record: PayloadOf<typeof RenderCallForModel>,
  ): Promise<ReplyOf<typeof RenderCallForModel>> {
    return runInSlices(renderForModel(record));
  }

  @MessagePattern(SynthesizeCall.subject)
  async synthesizeCall(
    @Payload() record: PayloadOf<typeof SynthesizeCall>,
  ): Promise<ReplyOf<typeof SynthesizeCall>> {
    return (await runInSlices(synthesize(record))).synthesis;
  }

  @MessagePattern(SynthesizeSample.subject)
  async synthesizeSample(
    @Payload() record: PayloadOf<typeof SynthesizeSample>,
  ): Promise<ReplyOf<typeof SynthesizeSample>> {
    const { call, synthesis } = await runInSlices(synthesize(record));
    return { model_content: synthesis.model_content, text: call.text, variables: synthesis.variables };
  }

  @MessagePattern(RenderCallTexts.subject)
  async render(
    @Payload() { records }: PayloadOf<typeof RenderCallTexts>,
  ): Promise<ReplyOf<typeof RenderCallTexts>> {
    return { texts: await runInSlices(userTexts(records)) };
  }
}

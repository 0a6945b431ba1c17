import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { CreateToolPreview, hasCode, type PayloadOf, type ReplyOf } from '#contracts';
import { offeredParameters, visibleExamples } from '#schema';
import { normaliseAsync } from '../definitions/normalise-async';
import { toolKind } from './tool-kind';

@Controller()
export class ToolPreviewsController {
  @MessagePattern(CreateToolPreview.subject)
  async create(
    @Payload() { body }: PayloadOf<typeof CreateToolPreview>,
  ): Promise<ReplyOf<typeof CreateToolPreview>> {
    const { sample, ...settings } = body;
    try {
      const {
        parameters = {},
        inputs,
        examples,
      } = await normaliseAsync(toolKind, { ...settings, mode: 'dry_run' }, 'preview');
      const visible_parameters = offeredParameters(parameters, inputs);
      const visible_examples = await visibleExamples({ parameters, inputs, examples });
      return { body: { errors: [], parameters, visible_parameters, visible_examples } };
    } catch (error) {
      if (hasCode(error, 'invalid_request') && error.extras.errors)
        return { body: { errors: error.extras.errors } };
      throw error;
    }
  }
}

import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { FindAgentTools, type PayloadOf, type ReplyOf, SearchTools } from '#contracts';
import { ToolSearch } from './tool-search';

@Controller()
export class ToolSearchController {
  constructor(private readonly toolSearch: ToolSearch) {}

  @MessagePattern(SearchTools.subject)
  async search(
    @Payload() { caller, body }: PayloadOf<typeof SearchTools>,
  ): Promise<ReplyOf<typeof SearchTools>> {
    return { body: { data: await this.toolSearch.search(caller, body) } };
  }

  @MessagePattern(FindAgentTools.subject)
  find(@Payload() request: PayloadOf<typeof FindAgentTools>): Promise<ReplyOf<typeof FindAgentTools>> {
    return this.toolSearch.find(request);
  }
}

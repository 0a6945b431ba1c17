import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { CreateCompletionTurn, type PayloadOf, type ReplyOf } from '#contracts';
import { ClientFiles, requireFilesFromUser } from '../api/client-files';
import { TurnStarter } from '../api/turn-starter';
import { Setups } from '../definitions/setups';
import { openCompletion } from '../machine/new-conversation';
import { checkedOutputSchema } from '../prompts/output-schema';
import { ToolFinder } from '../search/tool-finder';
import { clientHistory } from './client-history';
import { checkedClientTools } from './client-tools';
import { EarlierCompletions } from './earlier-completions';

/** The turns of the OpenAI-compatible API. Each runs in a new conversation, on the history that its client sends. */
@Controller()
export class CompletionsController {
  constructor(
    private readonly starter: TurnStarter,
    private readonly earlier: EarlierCompletions,
    private readonly setups: Setups,
    private readonly finder: ToolFinder,
    private readonly files: ClientFiles,
  ) {}

  @MessagePattern(CreateCompletionTurn.subject)
  async create(
    @Payload() request: PayloadOf<typeof CreateCompletionTurn>,
  ): Promise<ReplyOf<typeof CreateCompletionTurn>> {
    const { body } = request;
    for (const { role, parts = '' } of body.messages) requireFilesFromUser(role, parts, 'messages');
    const caller = { ...request.caller, user: await this.earlier.userOf(request.caller, body) };
    const { agent, variables, tool_choice: toolChoice } = body;
    const tenantId = caller.tenant_id;
    const accepted = await this.starter.inNewConversation(
      { ...request, caller },
      async (change, identity) => {
        const restored = await this.earlier.restore(caller, body);
        const { resumption } = restored;
        const current = resumption?.agent ?? agent;
        const setup = await this.setups.current({ tenantId, agent: current }, caller.revision);
        const named =
          current === agent ? setup : await this.setups.current({ tenantId, agent }, caller.revision);
        const clientTools = await checkedClientTools(body.tools, named);
        await this.finder.checkChoice(
          toolChoice,
          { tenantId, setup, state: resumption?.state ?? null },
          clientTools,
        );

        const turn = {
          ...identity,
          toolChoice,
          clientTools,
          outputSchema: await checkedOutputSchema(
            body.output_schema,
            setup,
            'response_format.json_schema.schema',
          ),
          stop: body.stop,
          oneCallAtATime: body.parallel_tool_calls === false || undefined,
        };
        const files = await this.files.namedIn(
          caller,
          change.state,
          body.messages.map(({ parts }) => parts),
        );
        const history = clientHistory(identity.id, body.messages, restored.messagesByTurn, files);
        await openCompletion(change, setup, { agent, variables, turn, history, resumption });
        await files.hold(variables);
        await this.earlier.holdFiles(change.state, restored);
      },
    );
    return { body: accepted };
  }
}

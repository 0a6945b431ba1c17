import { Injectable } from '@nestjs/common';
import { conversationOpenedBy, CreateWorkflowRun, type PayloadOf, runOfTurn } from '#contracts';
import { ResumeWorkflowRun, runThatResumes, TestWorkflowNode, type Turn } from '#contracts';
import { handle, type Reply } from '../requests/api-request';
import { ServiceClient } from '../requests/service-client';
import { TurnHandlers } from './turn-handlers';

type RunRequest = Pick<PayloadOf<typeof ResumeWorkflowRun>, 'caller' | 'body' | 'request_id'>;

@Injectable()
export class WorkflowHandlers {
  readonly handlers = [
    handle(CreateWorkflowRun, (request, client) =>
      this.run(request, () => this.services.submit(CreateWorkflowRun, request, client), client.signal),
    ),
    handle(TestWorkflowNode, (request, client) =>
      this.run(request, () => this.services.submit(TestWorkflowNode, request, client), client.signal),
    ),
    handle(ResumeWorkflowRun, (request, client) =>
      this.run(
        { ...request, request_id: runThatResumes(request.params.id) },
        () => this.services.submit(ResumeWorkflowRun, request, client),
        client.signal,
      ),
    ),
  ];

  constructor(
    private readonly services: ServiceClient,
    private readonly turns: TurnHandlers,
  ) {}

  private async run(
    { caller, body, request_id: turnId }: RunRequest,
    forward: () => Promise<{ body: Turn }>,
    signal: AbortSignal,
  ): Promise<Reply> {
    const start = async (): Promise<Turn> => (await forward()).body;
    if (body.wait === false) return { status: 202, body: runOfTurn(await start()) };
    const awaited = { caller, conversationId: conversationOpenedBy(turnId), turnId };
    const run = runOfTurn(await this.turns.untilSettled(awaited, start, signal));
    return { status: run?.status === 'running' ? 202 : 200, body: run };
  }
}

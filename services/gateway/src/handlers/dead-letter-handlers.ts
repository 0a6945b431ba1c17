import { Injectable } from '@nestjs/common';
import { DeadLetters } from '#bus';
import { DeleteDeadLetter, ListDeadLetters, ResendDeadLetter } from '#contracts';
import { handle } from '../requests/api-request';

const DONE = { status: 204, body: {} };

@Injectable()
export class DeadLetterHandlers {
  readonly handlers = [
    handle(ListDeadLetters, async ({ query }) => ({ status: 200, body: await this.deadLetters.list(query) })),
    handle(ResendDeadLetter, ({ params }) => this.deadLetters.resend(params.id).then(() => DONE)),
    handle(DeleteDeadLetter, ({ params }) => this.deadLetters.delete(params.id).then(() => DONE)),
  ];

  constructor(private readonly deadLetters: DeadLetters) {}
}

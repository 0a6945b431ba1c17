import { Injectable } from '@nestjs/common';
import type { Simulation } from '#contracts';
import type { ConversationState } from '../../machine/state';
import { Histories } from '../../storage/histories';
import { type Trial, userConversationOf } from '../trials/trial';
import { failureOf, ModelQuestions } from './model-questions';
import { saidToUser } from './transcript';

/** Without a `text`, the user has left. */
export interface UserMessage {
  text?: string;
  isLast: boolean;
}

/** Without its brackets it must be in capitals, because "Done." is also what a user says who has done as asked. */
const END_MARK = /\[\s*(?:DONE|[Dd]one)\s*\]|^\W*DONE\W*$/g;

function instructionsFor(goal: string): string {
  return `You play a person who is talking to a company's AI agent. You are the customer, never the agent.

Your goal:
${goal}

Each message that you get is what the agent has said to you. Reply with only the words that you say next, briefly and in the first person.
Once your goal is reached, or plainly cannot be, reply with only [DONE]`;
}

@Injectable()
export class SimulatedUser {
  constructor(
    private readonly questions: ModelQuestions,
    private readonly histories: Histories,
  ) {}

  /** What the user says in the turn that the trial has come to. Gives nothing until the model has answered. */
  async messageFor(
    trial: Trial,
    { model, goal }: Simulation,
    state: ConversationState,
  ): Promise<UserMessage | { obstacle: string } | undefined> {
    const isFirst = trial.progress.turn === 0;
    const answer = await this.questions.ask(trial, {
      conversation: userConversationOf(trial),
      index: trial.progress.turn,
      model,
      instructions: instructionsFor(goal),
      text: async () =>
        (await this.lastWords(state)) ||
        (isFirst ? '(The agent is listening. Say your first message.)' : '(The agent says nothing.)'),
    });
    if (!answer) return undefined;
    if (answer.status !== 'completed' || answer.stop_reason === 'refusal') {
      const cause = answer.status === 'completed' ? '(refusal).' : failureOf(answer);
      return { obstacle: `The simulated user, model ${model}, could not answer ${cause}` };
    }
    const words = answer.output.replace(END_MARK, '');
    const text = words.trim() || undefined;
    if (isFirst && !text)
      return { obstacle: `The simulated user, model ${model}, left without saying anything.` };
    // A small model puts the mark after its very first words, before anything can have been reached.
    return { text, isLast: !isFirst && words !== answer.output };
  }

  /** What the agent has said since the user last spoke. */
  private async lastWords(state: ConversationState): Promise<string> {
    const messages = (await this.histories.recent(state)).map(({ message }) => message);
    return saidToUser(messages.slice(messages.findLastIndex(({ role }) => role === 'user') + 1));
  }
}

import type { Conversation, Message, ToolEntry, TurnInput } from '#contracts';
import { type Content, contentFor } from '../files/content';
import { Files } from '../files/files';
import type { RequestOptions, Transport } from '../http/transport';
import type { FunctionTool } from '../tools/function-tool';
import type { OwnFunctions } from '../tools/own-functions';
import { resumedEvents, type ToolbusEvent } from './events';
import { Generation } from './generation';

export interface GenOptions extends RequestOptions, Pick<TurnInput, 'user' | 'tool_choice' | 'interrupt'> {
  role?: 'assistant';
  input?: Content;
  variables?: object;
  /** A JSON Schema for the answer, which `data()` then gives. */
  output_schema?: object;
}

/** One conversation. */
export class Sequence {
  readonly id: string;
  readonly user?: string;
  /** What the agent said on opening. */
  readonly greeting?: string;
  private readonly path: string;

  constructor(
    private readonly transport: Transport,
    private readonly functions: OwnFunctions,
    { id, user, greeting }: Conversation,
    /** The local functions that this client serves for the conversation. */
    private tools: readonly (FunctionTool | ToolEntry)[],
  ) {
    this.id = id;
    this.user = user;
    this.greeting = greeting;
    this.path = `/v1/conversations/${id}`;
  }

  /** Adds a message without generating. */
  async append(
    content: Content,
    { role = 'user', ...options }: RequestOptions & { role?: 'system' | 'user' | 'assistant' } = {},
  ): Promise<Message> {
    const body = { role, content: await this.contentFor(content, options) };
    return this.transport.json({ ...options, method: 'POST', path: `${this.path}/messages`, body });
  }

  /** Runs the model and its tools to an answer. */
  gen({ role = 'assistant', idempotencyKey, signal, input, ...fields }: GenOptions = {}): Generation {
    if (role !== 'assistant') throw new TypeError('role must be "assistant": use append for the others.');
    const options = { idempotencyKey, signal };
    const prepare = async (): Promise<TurnInput> =>
      ({
        ...fields,
        input: input && (await this.contentFor(input, options)),
        conversation_id: this.id,
      }) as TurnInput;
    return new Generation(this.transport, prepare(), options);
  }

  /** A new conversation with the history, state, variables and functions so far. */
  async fork({ after_turn, ...options }: RequestOptions & { after_turn?: string } = {}): Promise<Sequence> {
    const { transport, functions, tools } = this;
    const request = { ...options, path: `${this.path}/fork`, body: { after_turn } };
    const fork = await transport.json<Conversation>({ ...request, method: 'POST' });
    await functions.lend(tools);
    return new Sequence(transport, functions, fork, tools);
  }

  read(): Promise<Conversation> {
    return this.transport.json({ method: 'GET', path: this.path });
  }

  async messages(): Promise<Message[]> {
    const messages: Message[] = [];
    for await (const message of this.transport.pages<Message>(`${this.path}/messages`))
      messages.push(message);
    return messages;
  }

  /** The stored events after that id, then new ones until the reader stops. */
  events({ after = 0, signal }: { after?: number; signal?: AbortSignal } = {}): AsyncGenerator<ToolbusEvent> {
    const path = `${this.path}/events`;
    return resumedEvents(
      this.transport,
      (id) => ({ method: 'GET', path, query: { after: id }, signal }),
      after,
    );
  }

  /** Stops serving its functions. The conversation stays in Toolbus. */
  close(): void {
    this.functions.release(this.tools);
    this.tools = [];
  }

  /** Cancels the conversation's work and erases it. */
  async delete(): Promise<void> {
    await this.transport.json({ method: 'DELETE', path: this.path });
    this.close();
  }

  private contentFor(content: Content, options: RequestOptions): ReturnType<typeof contentFor> {
    return contentFor(new Files(this.transport), content, { ...options, user: this.user });
  }
}

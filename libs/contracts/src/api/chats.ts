import { type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../limits';
import { defineOperation } from '../operation';
import { AnyObject, Choice, Closed, Count, Name, UserId } from '../shapes';
import { InputParts } from './files';
import { ToolChoice, Turn } from './turns';

export const ChatMessage = Closed({
  role: Choice(['system', 'user', 'assistant']),
  content: Type.String(),
  /** Where a user's message holds a file: all of it, in order. */
  parts: Type.Optional(InputParts),
  /** An assistant's calls, each with the result that the client gave. */
  calls: Type.Optional(
    Type.Array(
      Closed({ id: Type.String(), name: Type.String(), arguments: AnyObject, result: Type.String() }),
    ),
  ),
});
export type ChatMessage = Static<typeof ChatMessage>;

/** A tool that the client runs itself. */
export const ClientTool = Closed({
  name: Name,
  description: Type.Optional(Type.String()),
  parameters: Type.Optional(AnyObject),
});
export type ClientTool = Static<typeof ClientTool>;

export const ChatInput = Closed({
  agent: Name,
  user: Type.Optional(UserId),
  messages: Type.Array(ChatMessage),
  tools: Type.Array(ClientTool),
  tool_choice: Type.Optional(ToolChoice),
  parallel_tool_calls: Type.Optional(Type.Boolean()),
  output_schema: Type.Optional(AnyObject),
  stop: Type.Optional(Type.Array(Type.String())),
  variables: Type.Optional(AnyObject),
  stream: Type.Optional(Type.Boolean()),
});
export type ChatInput = Static<typeof ChatInput>;

/** The turn's `output` holds nothing that is hidden from models, and the turn never waits for a person. */
export const CreateCompletionTurn = defineOperation({
  id: 'chats.create',
  summary: 'Run one turn, in a new conversation, on the history that the client brings',
  method: 'POST',
  path: '/openai/v1/chat/completions',
  owner: 'orchestrator',
  access: ['run'],
  repeatable: true,
  unlisted: true,
  maxBodyBytes: LIMITS.requestWithFilesBytes,
  body: ChatInput,
  response: Turn,
  ownerReply: Type.Object({ turn: Turn, events_after: Count }),
});

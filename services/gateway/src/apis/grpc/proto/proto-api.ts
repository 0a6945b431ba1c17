import { type TSchema, Type } from '@sinclair/typebox';
import { CreateTurn, Nothing, type Operation } from '#contracts';
import { Problem } from '../../http/problem';
import { fileStreamsOf, type Procedure, proceduresOf, summaryOf } from '../../rpc/procedures';
import { TypedEvent } from '../typed-event';
import { MessageCatalog } from './message-catalog';
import { type Message, pascalCase, snakeCase } from './messages';
import { type FieldRecord, numberFields, type Numbering } from './numbering';
import { isFreeForm } from './schema-forms';

export const PACKAGE = 'toolbus.v1';
export const SERVICE = 'ToolbusService';

/** For an id that does not end in a verb, or whose resource has no singular. */
const IRREGULAR_NAMES: Record<string, string> = {
  'changes.follow': 'FollowChanges',
  'insights.get': 'GetInsights',
  'turns.list_all': 'ListAllTurns',
  'worker.calls': 'TakeWorkerCalls',
  'imports.openapi': 'ImportOpenApi',
  'imports.mcp': 'ImportMcp',
  'imports.retell': 'ImportRetell',
  'calls.result': 'SubmitCallResult',
  'tool_search.run': 'SearchTools',
  'user_defaults.get': 'GetUserDefaults',
  'user_defaults.save': 'SaveUserDefaults',
};

export interface Rpc extends Procedure {
  name: string;
  comment: string;
  request: Message;
  response: Message;
  /** The field of the response that holds the reply, unless the reply's own fields are the response's. */
  replyKey?: string;
}

export interface ProtoApi extends Numbering {
  rpcs: Rpc[];
  messages: Message[];
  problem: Message;
}

export function protoApiOf(operations: readonly Operation[], recorded: FieldRecord): ProtoApi {
  const catalog = new MessageCatalog();
  const problem = catalog.define('Problem', [Type.Omit(Problem, ['type', 'title'])], "In an error's details");
  const rpcs = [...proceduresOf(operations), ...fileStreamsOf(operations)]
    .toSorted((a, b) => a.operation.id.localeCompare(b.operation.id, 'en'))
    .map((procedure) => rpcOf(procedure, catalog));
  const messages = [...catalog.messages.values()];
  return { rpcs, messages, problem, ...numberFields(messages, recorded) };
}

function rpcOf(procedure: Procedure, catalog: MessageCatalog): Rpc {
  const { operation, input, isStream, streamsFile } = procedure;
  const name = rpcNameOf(procedure);
  const reply = isStream && !streamsFile ? TypedEvent : (operation.response ?? Nothing);
  const replyKey = replyKeyOf(reply);
  return {
    ...procedure,
    name,
    comment: summaryOf(procedure),
    request: catalog.define(`${name}Request`, [input], input.description),
    response: catalog.define(`${name}Response`, [replyKey ? Type.Object({ [replyKey]: reply }) : reply]),
    replyKey,
  };
}

function replyKeyOf(reply: TSchema): string | undefined {
  if (reply.title) return snakeCase(reply.title);
  return reply.type === 'object' && !isFreeForm(reply) ? undefined : 'value';
}

/** `tools.list` is ListTools, and `tools.get_version` is GetToolVersion. */
function rpcNameOf({ operation, isStream, streamsFile }: Procedure): string {
  if (streamsFile) return pascalCase(`${streamsFile}_file`);
  if (operation === CreateTurn && isStream) return 'StreamTurn';
  const irregular = IRREGULAR_NAMES[operation.id];
  if (irregular) return irregular;
  const [resource = '', action = ''] = operation.id.split('.');
  const [verb, ...rest] = action.split('_');
  return pascalCase([verb, action === 'list' ? resource : resource.replace(/s$/, ''), ...rest].join('_'));
}

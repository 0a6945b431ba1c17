import { Type } from '@sinclair/typebox';
import { AnyObject, Call, type ConversationEvent, Turn } from '#contracts';

export const TypedEvent = Type.Object(
  {
    id: Type.Optional(
      Type.Integer({ description: 'Set on a stored event. Resume with the last one as `after`' }),
    ),
    name: Type.String(),
    turn_id: Type.String(),
    turn: Type.Optional({ ...Turn, description: 'Of turn.started and turn.finished' }),
    call: Type.Optional({
      ...Call,
      description: 'Of the events whose names start with `call.`',
    }),
    text: Type.Optional(Type.String({ description: 'Of text.delta and speech' })),
    data: Type.Optional({ ...AnyObject, description: 'Of every event that has no `turn` or `call`' }),
  },
  { title: 'Event' },
);

const TYPED_DATA: Record<string, 'turn' | 'call'> = {
  'turn.started': 'turn',
  'turn.finished': 'turn',
  'call.started': 'call',
  'call.awaiting_approval': 'call',
  'call.awaiting_connection': 'call',
  'call.finished': 'call',
};

export function typedEventOf(event: ConversationEvent): object {
  const { name, turn_id, data } = event;
  const fields = { id: 'id' in event ? event.id : undefined, name, turn_id };
  const key = TYPED_DATA[name];
  return key
    ? { ...fields, [key]: data }
    : { ...fields, data, text: typeof data.text === 'string' ? data.text : undefined };
}

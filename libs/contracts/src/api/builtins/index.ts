import { type Static, Type } from '@sinclair/typebox';
import { Closed } from '../../shapes';
import { arithmetic } from './arithmetic';
import { type Builtin, ConfigText as Text } from './builtin';
import { code } from './code';
import { lookups } from './lookups';

export * from './builtin';

export const TransferConfig = Closed({ number: Text });
export type TransferConfig = Static<typeof TransferConfig>;

/** Any text may hold placeholders, which is why `event_type_id` may be text too. */
export const CalConfig = Closed({
  api_key: Text,
  event_type_id: Type.Optional(Type.Union([Type.Integer({ minimum: 1 }), Text])),
  /** In place of `event_type_id`, with either `username` or `team_slug`. */
  event_type_slug: Type.Optional(Text),
  username: Type.Optional(Text),
  team_slug: Type.Optional(Text),
  time_zone: Type.Optional(Text),
  base_url: Type.Optional(Text),
  /** The `cal-api-version` of each kind of request. */
  api_versions: Type.Optional(
    Closed({
      slots: Type.Optional(Text),
      create_booking: Type.Optional(Text),
      list_bookings: Type.Optional(Text),
    }),
  ),
});
export type CalConfig = Static<typeof CalConfig>;

const noParameters = { type: 'object', properties: {} };
const timeZone = {
  type: 'string',
  description: "The person's IANA time zone, such as Europe/Oslo. Leave it out unless they have named one",
};

const builtins = {
  end_call: {
    description: 'End the conversation. Use it once the person needs nothing more, or says goodbye.',
    parameters: noParameters,
    config: Closed({}),
    idempotent: true,
  },
  transfer_call: {
    description: 'Transfer the call to a person. This ends your part in the conversation.',
    parameters: noParameters,
    config: TransferConfig,
    idempotent: true,
  },
  set_variables: {
    description: 'Note these details for the rest of the conversation.',
    parameters: noParameters,
    config: Closed({}),
    idempotent: true,
  },
  check_availability_cal: {
    description: 'List the free appointment times between two dates.',
    parameters: {
      type: 'object',
      properties: {
        start: { type: 'string', description: 'The first day, as YYYY-MM-DD, or an ISO 8601 date and time' },
        end: { type: 'string', description: 'The last day, as YYYY-MM-DD, or an ISO 8601 date and time' },
        time_zone: timeZone,
      },
      required: ['start', 'end'],
    },
    config: CalConfig,
    idempotent: true,
  },
  book_appointment_cal: {
    description: "Book an appointment at a free time. Give the person's email address or phone number.",
    parameters: {
      type: 'object',
      properties: {
        start: { type: 'string', description: 'The date and time of a free slot, as YYYY-MM-DDTHH:MM' },
        name: { type: 'string', description: "The person's full name" },
        email: { type: 'string', description: "The person's email address" },
        phone: { type: 'string', description: "The person's phone number, with + and the country code" },
        time_zone: timeZone,
        notes: { type: 'string', description: 'What the host should know beforehand' },
      },
      required: ['start', 'name'],
    },
    config: CalConfig,
    idempotent: false,
  },
  ...arithmetic,
  ...lookups,
  ...code,
} satisfies Record<string, Builtin>;

export type BuiltinName = keyof typeof builtins;

/** A tool with a `builtin` target gets the description, parameters and `idempotent` that it leaves out. */
export const BUILTINS: Record<BuiltinName, Builtin> = builtins;

export function isBuiltinName(name: string): name is BuiltinName {
  return Object.hasOwn(BUILTINS, name);
}

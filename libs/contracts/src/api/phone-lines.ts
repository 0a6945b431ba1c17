import { type Static, type TInteger, type TOptional, type TString, Type } from '@sinclair/typebox';
import { AnyObject, Choice, Closed, Ignored, Name } from '../shapes';
import { defineDefinitionOperations, ignoredVersionFields, versionFields } from './definition-operations';

export const PHONE_LINE_DEFAULTS = {
  keypad_timeout_ms: 2000,
  error_message: 'Sorry, something went wrong. Please say that again.',
  unavailable_message: 'Sorry, I cannot take your call right now.',
  hold_after_ms: 4000,
  hold_message: 'One moment, please.',
  hold_repeat_ms: 6000,
  hold_repeat_message: 'Thank you for waiting.',
  approval_message: 'This needs to be approved first. Please stay on the line.',
  max_hold_ms: 600_000,
  resume_after_ms: 3000,
  reminder_after_ms: 7000,
  reminder_message: 'Are you still there?',
  max_reminders: 3,
  goodbye_message: 'I cannot hear you, so I will hang up now. Goodbye.',
} as const;

/** The characters that are left out cannot be written in XML. */
const text = {
  pattern: '^[^\\u0000-\\u001f\\ud800-\\udfff\\ufffe\\uffff]+$',
  maxLength: 2000,
  description: 'One line of text',
};
const Text = Type.Optional(Type.String(text));

type Defaulted = keyof typeof PHONE_LINE_DEFAULTS;

const WAIT_MS = { minimum: 100, maximum: 3_600_000 };

function Phrase(field: Defaulted): TOptional<TString> {
  return Type.Optional(Type.String({ ...text, default: PHONE_LINE_DEFAULTS[field] }));
}

function Wait(field: Defaulted, description: string): TOptional<TInteger> {
  return Type.Optional(Type.Integer({ ...WAIT_MS, default: PHONE_LINE_DEFAULTS[field], description }));
}

const phoneLineFields = {
  agent: Name,
  auth_token: Type.String({
    minLength: 1,
    maxLength: 1024,
    description: "The Twilio account's auth token, or a `{secrets.NAME}`",
  }),
  variables: Type.Optional(AnyObject),
  language: Text,
  voice: Text,
  tts_provider: Text,
  transcription_provider: Text,
  speech_model: Text,
  hints: Text,
  interrupt_sensitivity: Type.Optional(Choice(['low', 'medium', 'high'])),
  keypad_timeout_ms: Type.Optional(
    Type.Integer({ minimum: 0, maximum: 60_000, default: PHONE_LINE_DEFAULTS.keypad_timeout_ms }),
  ),
  error_message: Phrase('error_message'),
  unavailable_message: Phrase('unavailable_message'),
  fallback_number: Type.Optional(
    Type.String({ pattern: '^\\+[1-9][0-9]{1,14}$', description: '"+", the country code and the number' }),
  ),
  hold_after_ms: Wait('hold_after_ms', 'The silence before `hold_message`, while an answer is awaited'),
  hold_message: Phrase('hold_message'),
  hold_repeat_ms: Wait('hold_repeat_ms', 'The silence before each `hold_repeat_message`'),
  hold_repeat_message: Phrase('hold_repeat_message'),
  approval_message: Phrase('approval_message'),
  max_hold_ms: Wait('max_hold_ms', 'How long a caller who says nothing is kept on hold'),
  resume_after_ms: Wait('resume_after_ms', 'The wait for words after an interruption or another sound'),
  reminder_after_ms: Wait('reminder_after_ms', "The silence before `reminder_message`, on the caller's turn"),
  reminder_message: Phrase('reminder_message'),
  max_reminders: Type.Optional(
    Type.Integer({ minimum: 0, maximum: 100, default: PHONE_LINE_DEFAULTS.max_reminders }),
  ),
  hang_up_after_ms: Type.Optional(
    Type.Integer({
      ...WAIT_MS,
      description:
        'How long a caller may be silent. Unset, until `reminder_after_ms` after the last reminder',
    }),
  ),
  goodbye_message: Phrase('goodbye_message'),
};

export const PhoneLineInput = Closed(
  { ...phoneLineFields, ...ignoredVersionFields, voice_url: Ignored },
  { title: 'PhoneLineInput' },
);
export type PhoneLineInput = Static<typeof PhoneLineInput>;

export const PhoneLine = Type.Object(
  {
    name: Name,
    ...versionFields,
    ...phoneLineFields,
    /** Added by the gateway, which knows its own address. */
    voice_url: Type.Optional(Type.String({ description: "The webhook for the Twilio number's calls" })),
  },
  { title: 'PhoneLine' },
);
export type PhoneLine = Static<typeof PhoneLine>;

export const PhoneLineOperations = defineDefinitionOperations('phone line', Name, PhoneLineInput, PhoneLine);

export function phoneLinePath(tenantId: string, name: string): string {
  return `/twilio/${tenantId}/${name}`;
}

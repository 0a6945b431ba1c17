import { DateTime, IANAZone } from 'luxon';
import { EVENT_TYPE } from './cal-calendar';

const EXCEPTIONS: Record<number, string> = {
  400: 'BadRequestException',
  401: 'UnauthorizedException',
  404: 'NotFoundException',
};

export class CalRefusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }

  bodyFor(path: string): object {
    const { status, message } = this;
    const error = { code: EXCEPTIONS[status], message, details: { message, statusCode: status } };
    return { status: 'error', timestamp: new Date().toISOString(), path, error };
  }
}

export function demand(holds: unknown, message: string, status = 400): asserts holds {
  if (!holds) throw new CalRefusal(status, message);
}

/** Cal.com reads a time without an offset as UTC, whatever `timeZone` says. */
export function timeOf(name: string, text: unknown): DateTime {
  const time = DateTime.fromISO(String(text), { zone: 'utc' });
  demand(time.isValid, `${name} must be a valid ISO 8601 date string`);
  return time;
}

export function checkZone(zone: unknown): void {
  demand(typeof zone === 'string' && IANAZone.isValidZone(zone), 'timeZone must be a valid IANA time-zone');
}

export function checkEventType({ eventTypeId, eventTypeSlug, username, teamSlug }: any): void {
  demand(eventTypeId ?? (eventTypeSlug && (username ?? teamSlug)), 'An event type must be provided');
  const isKnown = eventTypeId
    ? Number(eventTypeId) === EVENT_TYPE.id
    : eventTypeSlug === EVENT_TYPE.slug && username === EVENT_TYPE.username;
  demand(isKnown, `Event type ${eventTypeId ?? eventTypeSlug} not found.`, 404);
}

export function checkBooking({ eventTypeId = 0, attendee, metadata = {} }: any): void {
  demand(Number.isInteger(eventTypeId), 'eventTypeId must be an integer number');
  demand(typeof attendee?.name === 'string', 'attendee.name must be a string');
  const { timeZone, email, phoneNumber } = attendee;
  checkZone(timeZone);
  demand(email || phoneNumber, 'Attendee must have at least one contact method (email or phone number)');
  demand(
    email === undefined || /^[^@\s]+@[^@\s]+\.\w+$/.test(email),
    'responses - {email}email_validation_error',
  );
  demand(
    phoneNumber === undefined || /^\+\d{7,15}$/.test(phoneNumber),
    'responses - {attendeePhoneNumber}invalid_number',
  );
  const entries = Object.entries(metadata);
  const fits = entries.every(
    ([key, value]) => key.length <= 40 && typeof value === 'string' && value.length <= 500,
  );
  demand(
    fits && entries.length <= 50,
    'Metadata must have at most 50 keys of 40 characters, and values of 500',
  );
}

import type { CalConfig } from '#contracts';
import type { JsonObject } from '#json';
import { valueAt } from '#placeholders';
import type { AttemptResult, FailedAttempt } from '../../../calls/attempt-result';
import { InvalidArguments } from '../../../calls/failures';
import type { AttemptContext } from '../../target';
import type { BuiltinTool } from '../builtin-tool';
import { badArgument, chooseZone, localText, readStart } from '../local-time';
import { calApi, eventTypeOf, givenText, unreadable } from './cal-api';
import { CALL_ID_KEY, findBooking, isBooking, summaryOf, type WantedBooking } from './find-booking';

const TAKEN = /already has booking|booking_conflict_error|no_available_users_found|booking_seats_full/;

export const bookAppointment: BuiltinTool = {
  canLookUp: true,

  prepare(filled, { input, timeZone, idempotencyKey: callId, followsUnknown }) {
    const config = filled as CalConfig;
    const zone = chooseZone(givenText(input.time_zone), givenText(config.time_zone), timeZone);
    const start = readStart(givenText(input.start) ?? '', zone);
    const eventType = eventTypeOf(config);
    const notes = givenText(input.notes);
    const body = {
      ...eventType,
      start: start.toUTC().toISO(),
      attendee: attendeeOf(input, zone),
      ...(notes && { bookingFieldsResponses: { notes } }),
      metadata: { [CALL_ID_KEY]: callId },
    };
    const wanted = { callId, start, zone, eventTypeId: eventType.eventTypeId };
    const lookUp = (attempt: AttemptContext): Promise<AttemptResult> =>
      findBooking(calApi(config, attempt), wanted);
    return {
      lookUp,
      async send(attempt) {
        if (!followsUnknown) return outcomeOf(await calApi(config, attempt)('create_booking', body), wanted);
        const found = await lookUp(attempt);
        return found.kind === 'succeeded' ? found : { ...found, kind: 'unknown' };
      },
    };
  },
};

function attendeeOf(input: JsonObject, timeZone: string): JsonObject {
  const [name, email] = [givenText(input.name), givenText(input.email)];
  const phoneNumber = givenText(input.phone)?.replace(/[\s().-]/g, '');
  if (!name) throw badArgument('name', 'must not be empty');
  if (!email && !phoneNumber)
    throw new InvalidArguments('email or phone is needed: ask the person for one.', [
      { field: 'email' },
      { field: 'phone' },
    ]);
  return { name, timeZone, ...(email && { email }), ...(phoneNumber && { phoneNumber }) };
}

function outcomeOf(result: AttemptResult, wanted: WantedBooking): AttemptResult {
  if (result.kind !== 'succeeded') return failureOf(result, wanted);
  // A recurring event gives its whole series. A 200 is a list of others' bookings, reached by a redirect.
  const [booking] = [valueAt(result.output, 'data')].flat();
  if (result.httpStatus === 201 && isBooking(booking))
    return { ...result, output: summaryOf(booking, wanted.zone) };
  return { ...unreadable('create_booking', result.httpStatus), kind: 'unknown' };
}

function failureOf(result: FailedAttempt, { start }: WantedBooking): FailedAttempt {
  const { kind, httpStatus = 0, error } = result;
  // Cal.com stores a booking before it writes to calendars and sends mail, either of which can fail.
  if (httpStatus >= 500) return { ...result, kind: 'unknown' };
  if (kind !== 'refused' || (httpStatus !== 409 && !TAKEN.test(error.message))) return result;
  const message = `${localText(start)} is not free, so nothing was booked. Check availability again and offer another time.`;
  return { ...result, error: { code: 'slot_taken', message } };
}

import { DateTime } from 'luxon';
import { isJsonObject, type Json, type JsonObject, textOf } from '#json';
import { valueAt } from '#placeholders';
import type { AttemptResult } from '../../../calls/attempt-result';
import { localText, weekdayOf } from '../local-time';
import { type CalApi, unreadable } from './cal-api';

export const CALL_ID_KEY = 'toolbus_call_id';

export function isBooking(value: Json | undefined): value is JsonObject {
  return isJsonObject(value) && typeof value.uid === 'string' && typeof value.start === 'string';
}

/** An event with seats keeps each person's metadata on the attendee. */
export function isMadeBy(callId: string, booking: JsonObject): boolean {
  const attendees = Array.isArray(booking.attendees) ? booking.attendees : [];
  return [booking, ...attendees].some((holder) => valueAt(holder, `metadata.${CALL_ID_KEY}`) === callId);
}

/** What a model needs to confirm a booking. The hosts and any other attendees are left out. */
export function summaryOf(booking: JsonObject, zone: string): JsonObject {
  const { uid = null, status = null, location } = booking;
  const timeOf = (field: string): DateTime => DateTime.fromISO(textOf(booking[field] ?? ''), { zone });
  return {
    uid,
    status,
    start: localText(timeOf('start')),
    ...(timeOf('end').isValid && { end: localText(timeOf('end')) }),
    weekday: weekdayOf(timeOf('start')),
    time_zone: zone,
    ...(typeof location === 'string' && location !== '' && { location }),
    ...(status === 'pending' && { note: 'The host has yet to confirm this booking.' }),
  };
}

const MAX_PAGES = 20;
/** Cal.com may still be making the booking, so the next look is not made at once. */
const SETTLING_MS = 2000;

export interface WantedBooking {
  callId: string;
  start: DateTime<true>;
  zone: string;
  eventTypeId?: Json;
}

/** No filter covers metadata. Nor is the attendee one: a booking by phone has no email address of ours. */
export async function findBooking(api: CalApi, wanted: WantedBooking): Promise<AttemptResult> {
  const { callId, start, zone, eventTypeId } = wanted;
  const filters = {
    afterStart: start.minus({ minutes: 1 }).toUTC().toISO(),
    beforeEnd: start.plus({ hours: 25 }).toUTC().toISO(),
    ...(eventTypeId !== undefined && { eventTypeId }),
  };
  let seen = 0;
  let page: JsonObject | undefined = {};
  for (let count = 0; page && count < MAX_PAGES; count++) {
    const result = await api('list_bookings', { ...filters, ...page });
    if (result.kind !== 'succeeded') return { ...result, retryAfterMs: result.retryAfterMs ?? SETTLING_MS };
    const bookings = valueAt(result.output, 'data');
    if (!Array.isArray(bookings)) return unreadable('list_bookings', result.httpStatus);
    const ours = bookings.filter(isBooking).find((booking) => isMadeBy(callId, booking));
    if (ours) return { ...result, output: summaryOf(ours, zone) };
    seen += bookings.length;
    page = nextPage(result.output, seen);
  }
  const error = { code: 'booking_not_found', message: 'Cal.com does not list the booking so far.' };
  return { kind: 'refused', error, httpStatus: 200, retryAfterMs: SETTLING_MS };
}

/** Version 2026-05-01 pages by cursor, and 2024-08-13 by offset. */
function nextPage(reply: Json, seen: number): JsonObject | undefined {
  const cursor = valueAt(reply, 'pagination.nextCursor');
  if (typeof cursor === 'string') return { cursor };
  return valueAt(reply, 'pagination.hasNextPage') === true ? { skip: seen } : undefined;
}

import { type Gate, gate } from '../waiting';
import { type CalBooking, CalCalendar, type CalendarOptions, EVENT_TYPE } from './cal-calendar';
import { CalRefusal, checkBooking, checkEventType, checkZone, demand, timeOf } from './cal-rules';
import { type EndpointReply, type FakeEndpoint, fakeEndpoint, type RecordedRequest } from './endpoint';

const OFFSET_VERSION = '2024-08-13';

export interface FakeCalOptions extends CalendarOptions {
  /** Knows only the booking version 2024-08-13, as the open-source server does. */
  selfHosted?: boolean;
  /** 100 unless given. */
  pageSize?: number;
}

export interface FakeCal extends FakeEndpoint {
  apiKey: string;
  /** A tool's `config`. It reads the key from the secret `CAL_API_KEY`. */
  config: { api_key: string; event_type_id: number; base_url: string };
  bookings: CalBooking[];
  /** Somebody else books this time. */
  take(start: string): CalBooking;
  /** The next booking is made, and its reply waits at the gate. */
  holdNextReply(): Gate;
  /** The next booking is made, and then its connection is cut, or `instead` is sent. */
  loseNextReply(instead?: EndpointReply): void;
  /** The next so many requests for a list show no booking. */
  hideBookings(lists: number): void;
}

/** Cal.com API v2 with one event type: id 42, or the slug `visit` of the user `clinic`. */
export async function fakeCal(options: FakeCalOptions = {}): Promise<FakeCal> {
  const apiKey = 'cal_test_5f1c9e7a3b2d4c68';
  const calendar = new CalCalendar(options);
  const mishaps: (() => Promise<EndpointReply | void>)[] = [];
  let blindLists = 0;

  const answer = async (request: RecordedRequest): Promise<EndpointReply> => {
    const { method, path, headers, query } = request;
    const version = headers['cal-api-version'];
    const speaks = (hosted: string) =>
      version === OFFSET_VERSION || (version === hosted && !options.selfHosted);
    demand(
      headers.authorization === `Bearer ${apiKey}`,
      'ApiAuthStrategy - api key - Your api key is not valid',
      401,
    );
    // Any other version selects 2024-04-15, which has other routes, inputs and outputs.
    if (method === 'GET' && path === '/v2/slots' && version === '2024-09-04')
      return success(slots(calendar, query));
    demand(path === '/v2/bookings' && ['GET', 'POST'].includes(method), `Cannot ${method} ${path}`, 404);
    if (method === 'POST') {
      demand(speaks('2026-02-25'), 'timeZone must be a valid IANA time-zone, language must be a string');
      const reply = { ...success(book(calendar, request)), status: 201 };
      return (await mishaps.shift()?.()) ?? reply;
    }
    if (!speaks('2026-05-01')) return success({ bookings: [], recurringInfo: [], nextCursor: null });
    const listed = blindLists-- > 0 ? [] : matching(calendar.bookings, query);
    return (version === OFFSET_VERSION ? pageByOffset : pageByCursor)(listed, query, options.pageSize ?? 100);
  };

  const endpoint = await fakeEndpoint((request) =>
    answer(request).catch((error) => {
      if (!(error instanceof CalRefusal)) throw error;
      return { status: error.status, body: error.bodyFor(request.url) };
    }),
  );
  return {
    ...endpoint,
    apiKey,
    config: { api_key: '{secrets.CAL_API_KEY}', event_type_id: EVENT_TYPE.id, base_url: endpoint.url },
    bookings: calendar.bookings,
    take: (start) =>
      calendar.add(timeOf('start', start), { attendee: { name: 'Other', email: 'other@example.com' } }),
    holdNextReply() {
      const held = gate();
      mishaps.push(() => held.wait());
      return held;
    },
    loseNextReply: (instead = { drop: true }) => void mishaps.push(() => Promise.resolve(instead)),
    hideBookings: (lists) => void (blindLists = lists),
  };
}

function success(data: unknown, pagination?: object): EndpointReply {
  return { body: { status: 'success', data, pagination } };
}

function slots(calendar: CalCalendar, query: URLSearchParams): object {
  const fields = Object.fromEntries(query);
  const { timeZone = 'UTC' } = fields;
  const [start, end] = [timeOf('start', fields.start), timeOf('end', fields.end)];
  checkZone(timeZone);
  checkEventType(fields);
  const days: Record<string, object[]> = {};
  for (const free of calendar.freeBetween(start, +end === +end.startOf('day') ? end.endOf('day') : end)) {
    const local = free.setZone(timeZone);
    (days[local.toISODate()!] ??= []).push({ start: local.toISO() });
  }
  return days;
}

function book(calendar: CalCalendar, { headers, body: sent }: RecordedRequest): CalBooking {
  const body = (headers['content-type'] === 'application/json' && sent) || {};
  const start = timeOf('start', body.start);
  checkBooking(body);
  checkEventType(body);
  demand(+start > Date.now(), 'Attempting to book a meeting in the past.');
  demand(calendar.isFree(start), 'User either already has booking at this time or is not available');
  return calendar.add(start, body);
}

function matching(bookings: CalBooking[], query: URLSearchParams): CalBooking[] {
  const { afterStart, beforeEnd, eventTypeId, attendeeEmail } = Object.fromEntries(query);
  const from = afterStart ? +timeOf('afterStart', afterStart) : -Infinity;
  const to = beforeEnd ? +timeOf('beforeEnd', beforeEnd) : Infinity;
  return bookings
    .filter(({ start, end }) => Date.parse(start) > from && Date.parse(end) < to)
    .filter(({ eventType }) => !eventTypeId || eventType.id === Number(eventTypeId))
    .filter(({ attendees }) => !attendeeEmail || attendees.some(({ email }) => email === attendeeEmail));
}

function pageByOffset(bookings: CalBooking[], query: URLSearchParams, size: number): EndpointReply {
  const [skip, take] = [Number(query.get('skip') ?? 0), Number(query.get('take') ?? size)];
  demand(
    skip >= 0 && take >= 1 && take <= 250,
    'take must be from 1 to 250, and skip must not be less than 0',
  );
  const pagination = { totalItems: bookings.length, hasNextPage: skip + take < bookings.length };
  return success(bookings.slice(skip, skip + take), pagination);
}

function pageByCursor(bookings: CalBooking[], query: URLSearchParams, size: number): EndpointReply {
  const from = query.has('cursor') ? bookings.findIndex(({ uid }) => uid === query.get('cursor')) : 0;
  demand(from >= 0, 'Invalid cursor');
  const nextCursor = bookings[from + size]?.uid ?? null;
  return success(bookings.slice(from, from + size), { nextCursor, hasMore: nextCursor !== null });
}

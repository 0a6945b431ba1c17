import { randomUUID } from 'node:crypto';
import { DateTime } from 'luxon';

export interface CalBooking {
  id: number;
  uid: string;
  title: string;
  status: string;
  start: string;
  end: string;
  duration: number;
  eventType: { id: number; slug: string };
  hosts: object[];
  attendees: any[];
  location: string;
  bookingFieldsResponses: object;
  metadata: Record<string, string>;
  createdAt: string;
}

export interface CalendarOptions {
  /** The host's zone, UTC unless given. */
  timeZone?: string;
  /** A slot starts each half hour of every day between these hours, 9 and 17 unless given. */
  hours?: [number, number];
  /** Bookings are then `pending`, and leave their slot free, so a repeated request makes a second one. */
  needsConfirmation?: boolean;
}

export const EVENT_TYPE = { id: 42, slug: 'visit', username: 'clinic', minutes: 30 };

/** One host's calendar. */
export class CalCalendar {
  readonly bookings: CalBooking[] = [];

  constructor(private readonly options: CalendarOptions) {}

  isFree(start: DateTime): boolean {
    const { timeZone = 'UTC', hours: [opens, closes] = [9, 17] } = this.options;
    const { hour } = start.setZone(timeZone);
    const isTaken = this.bookings.some(
      (each) => each.status === 'accepted' && Date.parse(each.start) === +start,
    );
    return hour >= opens && hour < closes && +start % (EVENT_TYPE.minutes * 60_000) === 0 && !isTaken;
  }

  freeBetween(from: DateTime, to: DateTime): DateTime[] {
    const step = EVENT_TYPE.minutes * 60_000;
    const starts: DateTime[] = [];
    for (let at = Math.ceil(Math.max(+from, Date.now()) / step) * step; at <= +to; at += step) {
      starts.push(DateTime.fromMillis(at));
    }
    return starts.filter((start) => this.isFree(start));
  }

  add(start: DateTime, { attendee, metadata = {}, bookingFieldsResponses = {} }: any): CalBooking {
    const { id, slug, username, minutes } = EVENT_TYPE;
    const booking = {
      id: this.bookings.length + 1,
      uid: randomUUID(),
      title: `Visit with ${attendee.name}`,
      status: this.options.needsConfirmation ? 'pending' : 'accepted',
      start: start.toUTC().toISO()!,
      end: start.plus({ minutes }).toUTC().toISO()!,
      duration: minutes,
      eventType: { id, slug },
      hosts: [{ id: 1, name: 'Clinic', username, timeZone: this.options.timeZone ?? 'UTC' }],
      attendees: [attendee],
      location: 'Room 1',
      bookingFieldsResponses,
      metadata,
      createdAt: new Date().toISOString(),
    };
    this.bookings.push(booking);
    return booking;
  }
}

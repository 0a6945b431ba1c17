import { stringifyJson } from '#json';
import { formatDuration } from '../../../kit';

const EXCERPT_LENGTH = 200;

export function durationOf(start: string, end: string | undefined): string | undefined {
  return end && formatDuration(Math.max(0, Date.parse(end) - Date.parse(start)));
}

export function excerptOf(value: unknown): string {
  return stringifyJson(value).slice(0, EXCERPT_LENGTH);
}

/** Uses the id's last characters, because ids made close in time may start alike. */
export function shortId(id: string): string {
  return id.slice(-8);
}

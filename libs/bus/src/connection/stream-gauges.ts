import { INTERNAL_PREFIX, messagesOwnedBy, type ServiceName, SERVICES } from '#contracts';
import { backlogReadings, type Reading } from '#telemetry';
import { parseBatchSubject } from '../messages/batch';
import { unlessMissing } from '../errors';
import { DEAD_LETTER_STREAM, EVENT_STREAM, type Streams } from './streams';

/** Every process reports on all services, so that one with no replica left still has a backlog. */
export async function readStreamGauges({ api }: Streams): Promise<Reading[]> {
  const [events, deadLetters] = await Promise.all([
    api.streams.info(EVENT_STREAM, { subjects_filter: '>' }),
    api.streams.info(DEAD_LETTER_STREAM),
  ]);

  // A work queue holds exactly the events that have not been acknowledged.
  async function backlogOf(service: ServiceName): Promise<Reading[]> {
    const prefix = `${INTERNAL_PREFIX}.event.${service}.`;
    const size = Object.entries(events.state.subjects ?? {})
      .filter(([subject]) => subject.startsWith(prefix))
      .reduce((sum, [subject, count]) => sum + count * (parseBatchSubject(subject)?.size ?? 1), 0);
    const first = { seq: events.state.first_seq, next_by_subj: `${prefix}>` };
    const oldest = size > 0 && (await unlessMissing('message', api.streams.getMessage(EVENT_STREAM, first)));
    return backlogReadings(service, 'events', size, oldest ? (Date.now() - oldest.time.getTime()) / 1000 : 0);
  }

  const consumers = SERVICES.filter((service) =>
    messagesOwnedBy(service).some(({ kind }) => kind === 'event'),
  );
  const backlogs = await Promise.all(consumers.map(backlogOf));
  return [...backlogs.flat(), { gauge: 'toolbus_dead_letters', value: deadLetters.state.messages }];
}

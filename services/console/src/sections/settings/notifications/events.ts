import type { NotificationEvent } from '#contracts';
import type { Option } from '../../../kit';

const LABELS: Record<NotificationEvent, string> = {
  'call.awaiting_approval': 'A call needs approval',
  'call.awaiting_connection': 'A call waits for its user to connect an account',
  'connection.lost': "A service has ended a user's connection",
  'call.unknown': "A call's outcome is unknown",
  'turn.finished': 'A turn ends',
  'workflow_run.finished': 'A workflow run ends',
  'limit.approaching': '80% of a monthly limit is used',
  'limit.reached': 'A monthly limit is reached',
};

export const EVENT_OPTIONS = Object.entries(LABELS).map(([value, label]) => ({
  value,
  label,
})) as Option<NotificationEvent>[];

import type { TurnStatus } from '#contracts';
import { hasListedTurns, modelOf } from '../insights/endings';
import type { Change } from '../machine/change';
import { findOpenTurn } from '../machine/turn-view';

/** The columns by which the list of all turns finds one. They are null for a turn that it leaves out. */
export interface TurnFilters {
  created_at?: string;
  status?: TurnStatus;
  agent?: string | null;
  model?: string;
  error_code?: string;
}

export const TURN_FILTER_COLUMNS = {
  created_at: 'timestamptz',
  status: 'text',
  agent: 'text',
  model: 'text',
  error_code: 'text',
} as const;

/** An open turn has no `model`, which would cost a write for each reply. */
export function turnFiltersOf(change: Change, id: string): TurnFilters {
  const { state } = change;
  if (!hasListedTurns(state)) return {};
  const finished = change.turns.get(id)?.finished?.turn;
  if (finished) {
    const { created_at, status, agent, error } = finished;
    return { created_at, status, agent, model: modelOf(change, finished), error_code: error?.code };
  }
  const open = findOpenTurn(state, id);
  return { created_at: open?.turn.createdAt, status: open?.status, agent: state.agent };
}

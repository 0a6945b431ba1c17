import { Injectable } from '@nestjs/common';
import { runThatResumes, type Turn } from '#contracts';
import { Database } from '#database';

const EXISTING = `
  SELECT turns.id FROM turns JOIN conversations ON conversations.id = turns.conversation_id
  WHERE turns.tenant_id = $1 AND turns.id = ANY ($2::uuid[]) AND NOT deleted`;

/** Nothing is written to a run when it is resumed: the new run's row is the only record. */
@Injectable()
export class ResumedRuns {
  constructor(private readonly database: Database) {}

  /** Gives `resumed_as` to those of the turns that are runs and have been resumed. */
  async mark(tenantId: string, turns: Turn[]): Promise<Turn[]> {
    const stopped = turns.filter(
      ({ workflow, status }) => workflow && ['failed', 'cancelled'].includes(status),
    );
    if (stopped.length === 0) return turns;
    const ids = stopped.map(({ id }) => runThatResumes(id));
    const rows = await this.database.query<{ id: string }>(EXISTING, [tenantId, ids]);
    const existing = new Set(rows.map(({ id }) => id));
    return turns.map((turn) => {
      const resumed_as = runThatResumes(turn.id);
      return turn.workflow && existing.has(resumed_as)
        ? { ...turn, workflow: { ...turn.workflow, resumed_as } }
        : turn;
    });
  }
}

import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';

/** A run can outlive its calls, and resuming it must still know which of them had an effect. */
export class KeepEffectsOfErasedCalls1799700000001 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE calls ADD COLUMN IF NOT EXISTS erased_with_effect boolean');
  }
}

import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';

export class CreateAuditLog1798900000000 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query('SELECT');
  }
}

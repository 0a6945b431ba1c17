import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';

export class CreateConnections1798900000001 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query('SELECT');
  }
}

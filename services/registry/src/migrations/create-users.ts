import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';

export class CreateUsers1798900000002 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query('SELECT');
  }
}

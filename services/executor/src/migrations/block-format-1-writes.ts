import type { QueryRunner } from 'typeorm';
import { blockFormat1Writes, type Migration } from '#database';

export class BlockFormat1Writes1798520000000 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await blockFormat1Writes(runner);
  }
}

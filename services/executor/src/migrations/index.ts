import { BlockFormat1Writes1798520000000 } from './block-format-1-writes';
import { CreateCalls1798200000000 } from './create-calls';

export const migrations = [CreateCalls1798200000000, BlockFormat1Writes1798520000000];

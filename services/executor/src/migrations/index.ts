import { AddUsersToCalls1798900000000 } from './add-users-to-calls';
import { AllowOneRetry1799700000000 } from './allow-one-retry';
import { BlockFormat1Writes1798520000000 } from './block-format-1-writes';
import { CreateCalls1798200000000 } from './create-calls';
import { CreateInsights1799400000000 } from './create-insights';
import { CreateOnceKeys1798700000001 } from './create-once-keys';
import { IndexCallsByUser1798900000001 } from './index-calls-by-user';
import { IndexCallsForFilters1799400000001 } from './index-calls-for-filters';
import { IndexCallsNeedingAttention1798700000002 } from './index-calls-needing-attention';
import { KeepEffectsOfErasedCalls1799700000001 } from './keep-effects-of-erased-calls';

export const migrations = [
  CreateCalls1798200000000,
  BlockFormat1Writes1798520000000,
  CreateOnceKeys1798700000001,
  IndexCallsNeedingAttention1798700000002,
  AddUsersToCalls1798900000000,
  IndexCallsByUser1798900000001,
  CreateInsights1799400000000,
  IndexCallsForFilters1799400000001,
  AllowOneRetry1799700000000,
  KeepEffectsOfErasedCalls1799700000001,
];

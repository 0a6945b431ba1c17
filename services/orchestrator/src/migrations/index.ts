import { AddLoopsAndWaits1799600000000 } from './add-loops-and-waits';
import { AddUsers1798900000000 } from './add-users';
import { CreateConversations1798000000001 } from './create-conversations';
import { CreateFiles1799000000000 } from './create-files';
import { CreateInsights1799400000000 } from './create-insights';
import { CreateSuiteRuns1799300000000 } from './create-suite-runs';
import { IndexDrafts1798230000000 } from './index-drafts';
import { IndexIdleConversations1798600000002 } from './index-idle-conversations';
import { IndexTurns1799400000001 } from './index-turns';
import { MarkTestFiles1799500000000 } from './mark-test-files';
import { StorePayloadsApart1798600000001 } from './store-payloads-apart';

export const migrations = [
  CreateConversations1798000000001,
  IndexDrafts1798230000000,
  StorePayloadsApart1798600000001,
  IndexIdleConversations1798600000002,
  AddUsers1798900000000,
  CreateFiles1799000000000,
  CreateSuiteRuns1799300000000,
  CreateInsights1799400000000,
  IndexTurns1799400000001,
  MarkTestFiles1799500000000,
  AddLoopsAndWaits1799600000000,
];

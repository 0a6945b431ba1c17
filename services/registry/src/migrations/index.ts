import { AddDrafts1799100000000 } from './add-drafts';
import { AddToolTags1799000000100 } from './add-tool-tags';
import { BlockFormat1Writes1798520000000 } from './block-format-1-writes';
import { CreateImports1798230000000 } from './create-imports';
import { CreatePlans1798270000000 } from './create-plans';
import { CreateRegistry1798200000000 } from './create-registry';
import { CreateSubscriptions1798270000002 } from './create-subscriptions';
import { CreateAuditLog1798900000000 } from './create-audit-log';
import { CreateConnections1798900000001 } from './create-connections';
import { CreateToolEmbeddings1799000000101 } from './create-tool-embeddings';
import { CreateSchedules1799800000000 } from './create-schedules';
import { CreateSuiteUsers1799200000000 } from './create-suite-users';
import { CreateUsers1798900000002 } from './create-users';

export const migrations = [
  CreateRegistry1798200000000,
  CreateImports1798230000000,
  CreatePlans1798270000000,
  CreateSubscriptions1798270000002,
  BlockFormat1Writes1798520000000,
  CreateAuditLog1798900000000,
  CreateConnections1798900000001,
  CreateUsers1798900000002,
  AddToolTags1799000000100,
  CreateToolEmbeddings1799000000101,
  AddDrafts1799100000000,
  CreateSuiteUsers1799200000000,
  CreateSchedules1799800000000,
];

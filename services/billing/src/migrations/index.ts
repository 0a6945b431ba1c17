import { BlockFormat1Writes1798520000000 } from './block-format-1-writes';
import { CreateDailyTotals1798270000001 } from './create-daily-totals';
import { CreateLedger1798000000001 } from './create-ledger';
import { CreateMeterEvents1798270000004 } from './create-meter-events';
import { CreateNotifications1798270000003 } from './create-notifications';
import { CreateRequestRate1798000000002 } from './create-request-rate';

export const migrations = [
  CreateLedger1798000000001,
  CreateRequestRate1798000000002,
  CreateDailyTotals1798270000001,
  CreateNotifications1798270000003,
  CreateMeterEvents1798270000004,
  BlockFormat1Writes1798520000000,
];

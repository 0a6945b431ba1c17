import { AddNotificationUsers1798900000013 } from './add-notification-users';
import { BlockFormat1Writes1798520000000 } from './block-format-1-writes';
import { CreateDailyTotals1798270000001 } from './create-daily-totals';
import { CreateLedger1798000000001 } from './create-ledger';
import { CreateMeterEvents1798270000004 } from './create-meter-events';
import { CreateNotifications1798270000003 } from './create-notifications';
import { CreateRequestRate1798000000002 } from './create-request-rate';
import { CreateUserBudgets1798900000011 } from './create-user-budgets';
import { CreateUserRequestRate1798900000012 } from './create-user-request-rate';
import { CreateUserTotals1798900000010 } from './create-user-totals';

export const migrations = [
  CreateLedger1798000000001,
  CreateRequestRate1798000000002,
  CreateDailyTotals1798270000001,
  CreateNotifications1798270000003,
  CreateMeterEvents1798270000004,
  BlockFormat1Writes1798520000000,
  CreateUserTotals1798900000010,
  CreateUserBudgets1798900000011,
  CreateUserRequestRate1798900000012,
  AddNotificationUsers1798900000013,
];

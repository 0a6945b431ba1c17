import { Module } from '@nestjs/common';
import { BudgetController } from './budget/budget.controller';
import { Budgets } from './budget/budgets';
import { RefusalMetrics } from './budget/refusals';
import { Ledger } from './ledger/ledger';
import { LedgerController } from './ledger/ledger.controller';
import { NotificationHistory } from './notifications/history';
import { LimitMonitor } from './notifications/limit-monitor';
import { NotificationSender } from './notifications/notification-sender';
import { NotificationsController } from './notifications/notifications.controller';
import { NotificationQueue } from './notifications/queue';
import { RefusalRecorder } from './notifications/refusal-recorder';
import { Breakdowns } from './reports/breakdowns';
import { ReportsController } from './reports/reports.controller';
import { Statements } from './reports/statements';
import { RequestRateController } from './request-rate/request-rate.controller';
import { RequestRates } from './request-rate/request-rates';
import { Leases } from './sending/leases';
import { EventSender } from './stripe/event-sender';
import { MeterEventsController } from './stripe/meter-events.controller';
import { PendingEvents } from './stripe/pending-events';
import { StripeApi } from './stripe/stripe-api';
import { StripeExport } from './stripe/stripe-export';
import { UserData } from './users/user-data';
import { UserDataController } from './users/user-data.controller';

@Module({
  controllers: [
    LedgerController,
    BudgetController,
    RequestRateController,
    ReportsController,
    NotificationsController,
    MeterEventsController,
    UserDataController,
  ],
  providers: [
    Ledger,
    Budgets,
    RefusalMetrics,
    RequestRates,
    Breakdowns,
    Statements,
    Leases,
    NotificationQueue,
    NotificationHistory,
    NotificationSender,
    LimitMonitor,
    RefusalRecorder,
    StripeApi,
    PendingEvents,
    EventSender,
    StripeExport,
    UserData,
  ],
})
export class BillingModule {}

import { Injectable } from '@nestjs/common';
import { Bus, DeadLetters } from '#bus';
import { AwaitFilePurge, CancelStandaloneCalls, type DataOwner, USER_DATA } from '#contracts';
import { Database } from '#database';
import { Lifecycle } from '#runtime';
import { UsageRelay } from '#usage';
import { ConnectedUsers } from '../connections/connected-users';
import { eraseSchedules } from '../schedules/erase-schedules';
import { eraseCases } from '../suites/erase-cases';
import { eraseTenantRows } from './tenant-rows';

/** Does a bounded share of the work, and resolves to whether it is done. It can be repeated. */
type Step = (owner: DataOwner) => Promise<boolean>;

@Injectable()
export class ErasureSteps {
  /**
   * Each comes after all that can give it more to erase. An erasure stores its place in this list, so a release that
   * changes the list must set `erasures.step` back to 0.
   */
  private readonly inOrder: Step[] = [
    (owner) => eraseSchedules(this.database, owner),
    (owner) => this.stopWork(owner),
    // A run that starts until then copies the user's cases.
    (owner) => eraseCases(this.database, owner),
    (owner) => this.ask('executor', owner),
    // A call may have opened a nested conversation before it was cancelled, and that may have ordered calls.
    (owner) => this.ask('orchestrator', owner),
    (owner) => this.ask('executor', owner),
    // A call that awaits a connection makes links, and a refresh may have notified of a lost connection.
    (owner) => this.connectedUsers.eraseConnections(owner),
    async (owner) => !(await this.relay.holds(owner)),
    // Every outbox has delivered the owner's entries by now.
    (owner) => this.ask('billing', owner),
    (owner) => this.deadLetters.erase(owner, this.lifecycle.stopping).then(() => true),
    // A user's limits and keys went when the erasure was recorded.
    async ({ tenant_id, user }) => user !== undefined || eraseTenantRows(this.database, tenant_id),
    async (owner) => (await this.bus.request(AwaitFilePurge, owner)).done,
  ];

  constructor(
    private readonly database: Database,
    private readonly bus: Bus,
    private readonly connectedUsers: ConnectedUsers,
    private readonly relay: UsageRelay,
    private readonly deadLetters: DeadLetters,
    private readonly lifecycle: Lifecycle,
  ) {}

  /** Gives nothing past the last. */
  at(position: number): Step | undefined {
    return this.inOrder[position];
  }

  /** Erasing the conversations can take long, or wait for an outage. No call that a client made goes on meanwhile. */
  private async stopWork(owner: DataOwner): Promise<boolean> {
    const [isDone] = await Promise.all([
      this.ask('orchestrator', owner),
      this.bus.request(CancelStandaloneCalls, owner),
    ]);
    return isDone;
  }

  private async ask(
    service: keyof typeof USER_DATA,
    { tenant_id, user, cutoff }: DataOwner,
  ): Promise<boolean> {
    const { eraseUser, eraseTenant } = USER_DATA[service];
    const { done } = await (user === undefined
      ? this.bus.request(eraseTenant, { tenant_id })
      : this.bus.request(eraseUser, { tenant_id, user, cutoff }));
    return done;
  }
}

/** Silence is counted in timer ticks and not by the clock, so that a stall of this process is not blamed on others. */
const AVOID_AFTER_TICKS = 3;
const GIVE_UP_AFTER_TICKS = 7;
const FORGET_AFTER_TICKS = 120;

interface Replica {
  id: string;
  takesRequests: boolean;
  silentTicks: number;
}

/** The replicas of one service that have sent a heartbeat lately. */
export class LiveReplicas {
  private replicas: Replica[] = [];
  private picks = 0;

  recordHeartbeat(id: string, takesRequests: boolean): void {
    const known = this.replicas.find((replica) => replica.id === id);
    if (known) Object.assign(known, { takesRequests, silentTicks: 0 });
    else this.replicas.push({ id, takesRequests, silentTicks: 0 });
  }

  /** Sends the replica nothing until its next heartbeat. */
  avoid(id: string): void {
    const known = this.replicas.find((replica) => replica.id === id);
    if (known) known.takesRequests = false;
  }

  /** Round robin among the responsive replicas. */
  pick(): string | undefined {
    const responsive = this.replicas.filter(isResponsive);
    return responsive[this.picks++ % responsive.length]?.id;
  }

  /** Called once per heartbeat interval. Gives the replicas that have long been silent, if another could answer. */
  tick(): string[] {
    this.replicas = this.replicas.filter((replica) => ++replica.silentTicks < FORGET_AFTER_TICKS);
    if (!this.replicas.some(isResponsive)) return [];
    return this.replicas.filter(({ silentTicks }) => silentTicks >= GIVE_UP_AFTER_TICKS).map(({ id }) => id);
  }
}

function isResponsive({ takesRequests, silentTicks }: Replica): boolean {
  return takesRequests && silentTicks < AVOID_AFTER_TICKS;
}

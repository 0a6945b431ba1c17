import { ToolbusError } from '#contracts';

/** In characters compared: some seconds. */
const BUDGET = 2_000_000_000;
const COST_OF_A_COMPARISON = 30;
const STEP = 2_000_000;

/** Bounds the search for hidden values in one conversation, which grows with their number times its size. */
export class SearchBudget {
  private spent = 0;
  private pauseAt = STEP;

  spend(chars: number): void {
    if ((this.spent += chars + COST_OF_A_COMPARISON) <= BUDGET) return;
    throw new ToolbusError(
      'too_large',
      'This conversation has too many hidden values to look for in all its texts. Fork it after an earlier turn, and add the fork.',
    );
  }

  /** Whether it is time to let other work run. */
  isPauseDue(): boolean {
    if (this.spent < this.pauseAt) return false;
    this.pauseAt = this.spent + STEP;
    return true;
  }
}

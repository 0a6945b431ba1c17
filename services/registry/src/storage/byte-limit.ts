import { ToolbusError } from '#contracts';

export const MIB = 1024 * 1024;

/** Counts what one request loads, where the number of rows alone does not bound it. */
export class ByteLimit {
  constructor(
    public left: number,
    /** Names the limit, and says how to stay within it. */
    private readonly refusal: string,
  ) {}

  /** Throws `too_large` once the limit is passed. */
  spend(bytes: number): void {
    this.left -= bytes;
    if (this.left < 0) throw new ToolbusError('too_large', this.refusal);
  }
}

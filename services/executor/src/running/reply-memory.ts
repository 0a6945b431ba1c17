import { Injectable } from '@nestjs/common';
import { LIMITS } from '#contracts';
import { Egress } from '#egress';
import { MemoryBudget, MIB, type Reservation } from '../scheduling/memory-budget';
import type { ToolQueue } from '../scheduling/tool-queue';
import { readReply } from '../targets/http-reply';
import type { AttemptContext } from '../targets/target';

/** Up to these sizes, slots are bound enough for reading a reply and for parsing it. */
const READ_FREELY_BYTES = 256 * 1024;
const PARSE_FREELY_CHARS = 16 * 1024;

export interface AttemptHttp extends Pick<AttemptContext, 'egress' | 'sendHttp' | 'onBodyProgress'> {
  /** To be called once the attempt's outcome is stored. */
  release(): void;
}

/** Bounds the endpoints' replies that this replica holds. One that finds no room waits in its connection. */
@Injectable()
export class ReplyMemory {
  private readonly reading = new MemoryBudget({ replica: 96 * MIB, tenant: 32 * MIB, tool: 16 * MIB });
  /** Much smaller, because parsed JSON can be twenty times its text. It is never held while an endpoint works. */
  private readonly parsing = new MemoryBudget({ replica: 6 * MIB, tenant: 3 * MIB, tool: 3 * MIB });

  constructor(private readonly egress: Egress) {}

  forAttempt(queue: ToolQueue): AttemptHttp {
    let reading: Reservation | undefined;
    let parsing: Reservation | undefined;
    // The whole limit is reserved at once: replies that each held a part could wait for each other for ever.
    const onBodyProgress = (bytes: number): Promise<void> | undefined => {
      if (reading || bytes <= READ_FREELY_BYTES) return undefined;
      reading = this.reading.reserve(queue, LIMITS.toolReplyBytes);
      return reading.granted;
    };
    return {
      egress: this.egress,
      onBodyProgress,
      sendHttp: async (request, storeFile) => {
        // An attempt that makes several requests is done with the earlier reply.
        parsing?.release();
        const outcome = await this.egress.sendAndRead({ onBodyProgress, ...request }, (reply) =>
          readReply(reply, storeFile),
        );
        if (outcome.type === 'reply' && outcome.text.length > PARSE_FREELY_CHARS) {
          parsing = this.parsing.reserve(queue, outcome.text.length);
          await parsing.granted;
        }
        return outcome;
      },
      release() {
        reading?.release();
        parsing?.release();
      },
    };
  }
}

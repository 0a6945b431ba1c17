import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Config } from '#config';
import { Lifecycle, resultWithin } from '#runtime';
import { Log } from '#telemetry';
import { publicErrorOf } from '../../requests/api-request';
import { unlessUnavailable } from '../../waiting/wait';
import { actionOf, callPath, type PhoneCall, socketUrlOf } from './phone-call';
import { PhoneConversations } from './phone-conversations';
import { type Resumption, resumptionAskedBy } from './relay-protocol';
import { connect, leave, rejectCall } from './twiml';

const RECONNECTS_IN_A_ROW = 3;
/** A session that lasted this long did work, so the failures before it are forgotten. */
const WORKING_SESSION_SECONDS = 30;
/** The session, perhaps on another replica, may still be making a turn of the caller's last words. */
const LAST_WORDS_MS = 2000;
/** The caller hears nothing between sessions, so a longer wait for the orchestrator is left to a new session. */
const READ_MS = 2000;

/** Tells Twilio what to do with a call. A refusal is TwiML too, so that the caller hears it. */
@Injectable()
export class CallWebhooks {
  constructor(
    private readonly config: Config,
    private readonly conversations: PhoneConversations,
    private readonly lifecycle: Lifecycle,
    private readonly log: Log,
  ) {}

  answer(call: PhoneCall, form: URLSearchParams): Promise<string> {
    return this.orReject(call, async () => {
      await this.conversations.open(call, { from: form.get('From') ?? '', to: form.get('To') ?? '' });
      return this.connect(call, 0);
    });
  }

  /** `failures` counts the sessions just before this one that broke off. */
  afterSession(call: PhoneCall, form: URLSearchParams, failures: number): Promise<string> {
    return this.orReject(call, async () => {
      const handoff = form.get('HandoffData') ?? '';
      const hasHungUp = form.get('CallStatus') === 'completed' || form.get('SessionStatus') === 'completed';
      if (hasHungUp || handoff === 'silence') {
        this.endSoon(call);
        return leave();
      }
      const resumption = resumptionAskedBy(handoff);
      if (resumption) return this.connect(call, 0, resumption);

      const conversation = await resultWithin(READ_MS, unlessUnavailable(this.conversations.read(call)));
      if (conversation?.status === 'ended') return leave(conversation.transfer?.number);
      const wasCut = form.get('SessionStatus') === 'failed';
      const mayBeTransfer = !conversation && handoff === 'ended';
      const inARow = Number(form.get('SessionDuration')) >= WORKING_SESSION_SECONDS ? 1 : failures + 1;
      if (!(wasCut || mayBeTransfer) || inARow > RECONNECTS_IN_A_ROW) {
        this.endSoon(call);
        return rejectCall(call.line);
      }
      if (wasCut)
        this.log.warn(
          { call_sid: call.sid, twilio_error: form.get('ErrorCode') },
          'A phone session broke off',
        );
      return this.connect(call, inARow, { after: conversation?.last_event_id, wasCut });
    });
  }

  /** Ends the conversation, or a late result would start turns after the caller has gone. */
  private endSoon(call: PhoneCall): void {
    this.lifecycle.track(sleep(LAST_WORDS_MS).then(() => this.conversations.hangUp(call)));
  }

  private connect({ caller, line, sid }: PhoneCall, failures: number, resumption?: Resumption): string {
    const url = this.config.publicUrl + callPath(caller.tenant_id, line.name, sid);
    return connect(line, { socketUrl: socketUrlOf(url), actionUrl: actionOf(url, failures), resumption });
  }

  private async orReject(call: PhoneCall, decide: () => Promise<string>): Promise<string> {
    try {
      return await decide();
    } catch (error) {
      const { code } = publicErrorOf(error, this.log);
      this.log.warn(
        { tenant_id: call.caller.tenant_id, call_sid: call.sid, code },
        'A phone call was turned away',
      );
      return rejectCall(call.line);
    }
  }
}

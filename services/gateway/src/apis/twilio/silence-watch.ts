import type { PHONE_LINE_DEFAULTS, PhoneLine } from '#contracts';
import type { Awaited, ConversationActivity } from './conversation-activity';
import type { Handoff } from './relay-protocol';
import type { Speaker } from './speech/speaker';

/** Steady noise passes for a voice, so a voice that brings no words is not waited for any longer than this. */
const LONGEST_VOICE_MS = 30_000;

type Settings = Required<Pick<PhoneLine, keyof typeof PHONE_LINE_DEFAULTS>> &
  Pick<PhoneLine, 'hang_up_after_ms'>;

interface Step {
  at: number;
  take(): void;
}

/** Decides what is said when neither the agent nor the caller speaks, and when to give the call up. */
export class SilenceWatch {
  private timer?: NodeJS.Timeout;
  private isWatching = false;

  private wordsAt = Date.now();
  /** The caller's last sound that has not become words. */
  private soundAt = -Infinity;
  private voiceUntil = 0;
  private keyingUntil = 0;

  private awaited: Awaited = 'nothing';
  private waitingSince = 0;
  private answerAwaitedSince = 0;
  private hasAskedToHold = false;
  private readonly knownApprovals = new Set<string>();
  private approvalNotice: 'none' | 'due' | 'playing' = 'none';

  private reminderCount = 0;
  private unansweredSince = 0;
  private hasSaidGoodbye = false;

  constructor(
    private readonly settings: Settings,
    private readonly speaker: Speaker,
    private readonly activity: ConversationActivity,
    private readonly end: (handoff: Handoff) => void,
  ) {}

  start(): void {
    this.isWatching = true;
    this.review();
  }

  stop(): void {
    this.isWatching = false;
    clearTimeout(this.timer);
  }

  /** To be called after anything has happened on the call. */
  review(): void {
    clearTimeout(this.timer);
    if (!this.isWatching) return;
    this.followActivity();
    const { at, take } = this.nextStep();
    this.timer = setTimeout(
      () => {
        take();
        this.review();
      },
      Math.max(at - Date.now(), 0),
    );
  }

  noteWords(): void {
    this.wordsAt = this.waitingSince = Date.now();
    this.soundAt = -Infinity;
    this.voiceUntil = this.keyingUntil = this.reminderCount = 0;
    this.hasAskedToHold = this.hasSaidGoodbye = false;
  }

  noteSound(): void {
    this.soundAt = Date.now();
  }

  noteVoice(isOn: boolean): void {
    this.noteSound();
    this.voiceUntil = isOn ? Date.now() + LONGEST_VOICE_MS : 0;
  }

  noteKey(): void {
    this.keyingUntil = Date.now() + this.settings.keypad_timeout_ms;
  }

  noteInterruption(): void {
    this.noteSound();
    if (this.approvalNotice === 'playing') this.approvalNotice = 'due';
  }

  noteApproval(callId: string): void {
    if (!this.knownApprovals.has(callId) && this.approvalNotice === 'none') this.approvalNotice = 'due';
    this.knownApprovals.add(callId);
  }

  /** The session that takes the call over counts silence afresh, so a silence that has begun is broken first. */
  speakBeforeMove(): void {
    const { hold_repeat_message, reminder_after_ms, reminder_message, max_reminders } = this.settings;
    if (Date.now() < Math.max(this.quietAt + reminder_after_ms / 4, this.callerMayGoOnUntil)) return;
    if (this.activity.awaited !== 'nothing') this.speaker.breakSilence(hold_repeat_message);
    else if (this.reminderCount < max_reminders) this.speaker.breakSilence(reminder_message);
  }

  /** When the last sound on the line ended, or will end. */
  private get quietAt(): number {
    return Math.max(this.speaker.playlist.quietAt, this.wordsAt, this.soundAt);
  }

  private get callerMayGoOnUntil(): number {
    const { voiceUntil, keyingUntil, soundAt, settings } = this;
    // The keypad's own timer must fire first.
    return Math.max(voiceUntil, keyingUntil + 1, soundAt + settings.resume_after_ms);
  }

  private followActivity(): void {
    const { awaited } = this.activity;
    if (this.awaited === 'nothing') this.waitingSince = Date.now();
    if (this.awaited !== 'answer') this.answerAwaitedSince = Date.now();
    this.awaited = awaited;
    if (!this.activity.hasOpenCall()) this.approvalNotice = 'none';
    if (awaited === 'nothing') {
      this.hasAskedToHold = false;
    } else {
      this.reminderCount = 0;
      this.hasSaidGoodbye = false;
    }
  }

  private nextStep(): Step {
    const { speaker, settings } = this;
    const { unflushedSince } = speaker;
    if (unflushedSince !== undefined && this.approvalNotice !== 'due') {
      return { at: unflushedSince + settings.hold_after_ms / 2, take: () => speaker.flush() };
    }
    const { at, take } = this.nextSpeech();
    return { at: Math.max(at, this.callerMayGoOnUntil), take };
  }

  private nextSpeech(): Step {
    const { speaker, settings } = this;
    if (speaker.isPaused) return { at: 0, take: () => speaker.resume() };
    if (this.approvalNotice === 'due') return { at: 0, take: () => this.announceApproval() };
    // Further approvals that come while it plays need no notice of their own.
    if (this.approvalNotice === 'playing') {
      return { at: speaker.playlist.quietAt, take: () => void (this.approvalNotice = 'none') };
    }
    if (this.awaited !== 'nothing') return { at: this.holdAt(), take: () => this.askToHold() };
    if (this.hasSaidGoodbye) {
      return { at: this.quietAt + settings.resume_after_ms, take: () => this.end('silence') };
    }
    return this.nextForSilentCaller();
  }

  private holdAt(): number {
    const { hold_after_ms, hold_repeat_ms } = this.settings;
    const repeatAt = this.quietAt + hold_repeat_ms;
    if (this.awaited === 'background') return repeatAt;
    // A turn that a result starts in mid-silence gets a moment to speak for itself.
    const fairAt = Math.min(this.answerAwaitedSince + hold_after_ms, repeatAt);
    return this.hasAskedToHold ? repeatAt : Math.max(this.quietAt + hold_after_ms, fairAt);
  }

  private askToHold(): void {
    const { max_hold_ms, hold_message, hold_repeat_message } = this.settings;
    if (Date.now() - this.waitingSince >= max_hold_ms) return this.end('unavailable');
    this.speaker.breakSilence(this.hasAskedToHold ? hold_repeat_message : hold_message);
    this.hasAskedToHold = true;
  }

  private announceApproval(): void {
    this.speaker.announce(this.settings.approval_message);
    this.approvalNotice = 'playing';
    this.hasAskedToHold = true;
  }

  private nextForSilentCaller(): Step {
    const { reminder_after_ms, max_reminders, hang_up_after_ms } = this.settings;
    if (this.reminderCount === 0) this.unansweredSince = this.quietAt;
    const remindAt = this.quietAt + reminder_after_ms;
    const goodbyeAt =
      hang_up_after_ms === undefined
        ? remindAt
        : Math.max(this.unansweredSince + hang_up_after_ms, this.quietAt);
    return this.reminderCount < max_reminders && remindAt <= goodbyeAt
      ? { at: remindAt, take: () => this.remind() }
      : { at: goodbyeAt, take: () => this.sayGoodbye() };
  }

  private remind(): void {
    this.speaker.breakSilence(this.settings.reminder_message);
    this.reminderCount++;
  }

  private sayGoodbye(): void {
    this.speaker.breakSilence(this.settings.goodbye_message);
    this.hasSaidGoodbye = true;
  }
}

import { storedFormat } from '#database';
import type { Receipt } from '../machine/change';
import type { Payloads } from '../machine/payloads';
import type { ConversationState, StoredCheckpoint } from '../machine/state';
import { upgradeCheckpointV1, upgradeStateV1 } from './format-1/upgrade-state';

/** An upgrade may store payloads. They are written with the conversation's next commit. */
export const STATE_FORMAT = storedFormat<ConversationState, Payloads>([upgradeStateV1]);
export const CHECKPOINT_FORMAT = storedFormat<StoredCheckpoint>([upgradeCheckpointV1]);
export const RECEIPT_FORMAT = storedFormat<Receipt>();

import type { Target } from '#contracts';
import { UnsendableCall } from '../calls/failures';
import { type RetryPolicy, retryPolicy } from '../calls/retry-policy';
import { type StoredCall, toolOf } from '../calls/stored-call';
import { isNested, nestedPolicy } from '../nested/nested-call';
import { builtin } from './builtin/builtin';
import { mcp } from './mcp/mcp';
import { dify } from './platforms/dify';
import { make } from './platforms/make';
import { n8n } from './platforms/n8n';
import type { TargetSender } from './target';
import { webhook } from './webhook/webhook';
import { worker } from './worker/worker';

/** A workflow or an agent is not sent anywhere: see `NestedCalls`. */
type SentTarget = Exclude<Target, { type: 'workflow' | 'agent' }>;

const SENDERS: { [Type in SentTarget['type']]: TargetSender<Extract<Target, { type: Type }>> } = {
  webhook,
  mcp,
  builtin,
  worker,
  n8n,
  dify,
  make,
};

export function senderOf(target: SentTarget): TargetSender {
  const sender = SENDERS[target.type] as TargetSender | undefined;
  if (sender) return sender;
  throw new UnsendableCall('invalid_target', `This executor cannot run a ${target.type} target.`);
}

export function targetOf(call: StoredCall): SentTarget {
  const { target } = toolOf(call);
  if (!target || target.type === 'workflow' || target.type === 'agent')
    throw new Error(`Call ${call.id} has no target to send to`);
  return target;
}

export function policyOf(call: StoredCall): RetryPolicy {
  if (isNested(call)) return nestedPolicy(call);
  const target = targetOf(call);
  // A newer replica may have started a call to a type of target that this one does not know.
  const canLookUp = target.type in SENDERS && Boolean(senderOf(target).canLookUp?.(target));
  return retryPolicy(toolOf(call), { canLookUp });
}

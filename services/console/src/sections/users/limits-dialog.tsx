import { type ReactNode, useState } from 'react';
import type { TenantLimits } from '#contracts';
import { api, useAction } from '../../api';
import { FormDialog, useForm } from '../../kit';
import {
  changedLimits,
  faultsOfLimits,
  LIMIT_API_NAMES,
  LimitFields,
  type LimitTexts,
  textsOfLimits,
} from '../tenants/limit-fields';

interface LimitsDialogProps {
  title: string;
  /** A user's, or that of the defaults. */
  address: string;
  saved: TenantLimits;
  /** Given for one user. */
  defaults?: TenantLimits;
  onClose: () => void;
}

export function LimitsDialog({ title, address, saved, defaults, onClose }: LimitsDialogProps): ReactNode {
  // `saved` follows a colleague's changes, which the fields that were left alone must not undo.
  const [opened] = useState(saved);
  const save = useAction(
    (texts: LimitTexts) => api.put(address, { limits: { ...saved, ...changedLimits(texts, opened) } }),
    {
      refresh: ['/v1/user', '/v1/usage/files', '/v1/audit'],
      done: 'Limits saved',
      inlineError: true,
      onSuccess: onClose,
    },
  );
  const form = useForm({
    initial: textsOfLimits(saved),
    check: faultsOfLimits,
    apiNames: LIMIT_API_NAMES,
    save: save.mutateAsync,
  });
  return (
    <FormDialog form={form} title={title} submitLabel="Save limits" onClose={onClose}>
      <LimitFields holder="user" form={form} inherited={defaults} />
      <p className="field-hint">
        {defaults ? 'An empty limit follows the default' : 'Each user has this much. Empty is no limit'}, and
        0 allows nothing. The limits of your plan hold as well.
      </p>
    </FormDialog>
  );
}

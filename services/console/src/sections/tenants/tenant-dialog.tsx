import type { ReactNode } from 'react';
import type { Plan, Tenant, TenantLimits } from '#contracts';
import { api, path, useAction } from '../../api';
import { FormDialog, FormSelect, FormText, useForm } from '../../kit';

import { signInLink } from '../../session/sign-in-link';
import { ShownOnceDialog } from '../settings/shown-once-dialog';
import { faultsOfLimits, LIMIT_API_NAMES, LimitFields, limitsIn, textsOfLimits } from './limit-fields';

type Created = Tenant & { api_key: string; webhook_secret: string };
type Texts = Record<'name' | 'plan' | 'stripe_customer_id' | keyof TenantLimits, string>;

interface TenantDialogProps {
  /** Left out, a tenant is created. */
  saved?: Tenant;
  plans: readonly Plan[];
  onClose: () => void;
}

export function TenantDialog({ saved, plans, onClose }: TenantDialogProps): ReactNode {
  const offered = plans.filter(({ name, retired }) => !retired || name === saved?.plan);
  const create = useAction((texts: Texts) => api.post<Created>('/v1/tenants', bodyOf(texts)), {
    refresh: ['/v1/tenants'],
    inlineError: true,
  });
  const update = useAction(
    (texts: Texts) => api.patch(path`/v1/tenants/${saved!.id}`, bodyOf(texts, saved)),
    {
      done: 'Tenant saved',
      inlineError: true,
      onSuccess: onClose,
    },
  );
  const form = useForm<Texts>({
    initial: {
      name: saved?.name ?? '',
      plan: saved?.plan ?? offered[0]?.name ?? '',
      stripe_customer_id: saved?.stripe_customer_id ?? '',
      ...textsOfLimits(saved?.limits),
    },
    required: { name: 'Enter a name.' },
    check: faultsOfLimits,
    apiNames: LIMIT_API_NAMES,
    save: (saved ? update : create).mutateAsync,
  });
  const planLimits = plans.find(({ name }) => name === form.values.plan)?.limits;

  if (create.data) {
    const { api_key, webhook_secret } = create.data;
    const credentials = {
      'API key': api_key,
      'Webhook secret': webhook_secret,
      'Sign-in link': signInLink(api_key),
    };
    return (
      <ShownOnceDialog title={`${create.data.name} is ready`} credentials={credentials} onClose={onClose} />
    );
  }
  return (
    <FormDialog
      form={form}
      title={saved ? `Edit ${saved.name}` : 'Create a tenant'}
      submitLabel={saved ? 'Save tenant' : 'Create tenant'}
      onClose={onClose}
    >
      <FormText form={form} name="name" label="Name" />
      <FormSelect
        form={form}
        name="plan"
        label="Plan"
        options={offered.map(({ name, retired }) => ({
          value: name,
          label: retired ? `${name} (retired)` : name,
        }))}
      />
      <LimitFields holder="tenant" form={form} inherited={planLimits} />
      <p className="field-hint">An empty limit follows the plan, and 0 allows nothing.</p>
      <FormText
        form={form}
        name="stripe_customer_id"
        label="Stripe customer"
        optional
        mono
        placeholder="cus_…"
      />
    </FormDialog>
  );
}

function bodyOf(texts: Texts, saved?: Tenant): object {
  return {
    name: texts.name.trim(),
    plan: texts.plan === saved?.plan ? undefined : texts.plan,
    limits: { ...saved?.limits, ...limitsIn(texts) },
    stripe_customer_id: texts.stripe_customer_id.trim() || (saved?.stripe_customer_id && 'none'),
  };
}

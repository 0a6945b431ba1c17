import { type ReactNode, useState } from 'react';
import type { Plan, Tenant, TenantLimits } from '#contracts';
import { api, path, useAction } from '../../api';
import { FormDialog, FormSelect, FormText, useForm } from '../../kit';

import { signInLink } from '../../session/sign-in-link';
import { ShownOnceDialog } from '../settings/shown-once-dialog';
import {
  changedLimits,
  faultsOfLimits,
  LIMIT_API_NAMES,
  LimitFields,
  limitsIn,
  textsOfLimits,
} from './limit-fields';

type Created = Tenant & { api_key: string; webhook_secret: string };
type Texts = Record<'name' | 'plan' | 'stripe_customer_id' | keyof TenantLimits, string>;

interface TenantDialogProps {
  /** Left out, a tenant is created. */
  saved?: Tenant;
  plans: readonly Plan[];
  onClose: () => void;
}

export function TenantDialog({ saved, plans, onClose }: TenantDialogProps): ReactNode {
  const [opened] = useState(saved);
  const offered = plans.filter(({ name, retired }) => !retired || name === saved?.plan);
  const create = useAction((texts: Texts) => api.post<Created>('/v1/tenants', bodyOf(texts)), {
    refresh: ['/v1/tenants'],
    inlineError: true,
  });
  const update = useAction(
    (texts: Texts) => api.patch(path`/v1/tenants/${saved!.id}`, changesOf(texts, opened!, saved!)),
    {
      done: 'Tenant saved',
      inlineError: true,
      onSuccess: onClose,
    },
  );
  const form = useForm<Texts>({
    initial: {
      name: saved?.name ?? '',
      plan: saved?.plan ?? offered.toSorted(smallestFirst)[0]?.name ?? '',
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
      <ShownOnceDialog title={`${create.data.name} is ready`} credentials={credentials} onClose={onClose}>
        <p className="field-hint">
          If the key is lost, issue another under More actions on the tenant's page.
        </p>
      </ShownOnceDialog>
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

/** A plan that was not chosen on purpose should give little away. */
function smallestFirst(one: Plan, other: Plan): number {
  const toolsOf = ({ custom_tools = Number.MAX_SAFE_INTEGER }: Plan): number => custom_tools;
  const limitCountOf = ({ limits }: Plan): number => Object.keys(limits).length;
  return (
    toolsOf(one) - toolsOf(other) ||
    limitCountOf(other) - limitCountOf(one) ||
    one.monthly_fee_micros - other.monthly_fee_micros
  );
}

/** Only what differs from `opened` is sent, as a colleague may have changed the rest since. */
function changesOf(texts: Texts, opened: Tenant, saved: Tenant): object {
  const changed = (text: string, before = ''): string | undefined => (text === before ? undefined : text);
  const customer = changed(texts.stripe_customer_id.trim(), opened.stripe_customer_id);
  return {
    name: changed(texts.name.trim(), opened.name),
    plan: changed(texts.plan, opened.plan),
    limits: { ...saved.limits, ...changedLimits(texts, opened.limits) },
    stripe_customer_id: customer === '' ? 'none' : customer,
  };
}

function bodyOf(texts: Texts): object {
  return {
    name: texts.name.trim(),
    plan: texts.plan,
    limits: limitsIn(texts),
    stripe_customer_id: texts.stripe_customer_id.trim() || undefined,
  };
}

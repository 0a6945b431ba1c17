import type { ReactNode } from 'react';
import type { FieldPathByValue } from 'react-hook-form';
import type { TenantLimits } from '#contracts';
import { type Form, FormText } from '../../kit';
import { amountText, readAmount } from '../settings/amount-text';
import { formatLimit, LIMIT_FIELDS, type LimitHolder } from './limits';

export type LimitTexts = Record<keyof TenantLimits, string>;

export const LIMIT_API_NAMES = byLimit(({ name }) => `limits.${name}`);

export function textsOfLimits(limits: TenantLimits | undefined): LimitTexts {
  return byLimit(({ name, kind }) => amountText(limits?.[name], kind));
}

export function faultsOfLimits(texts: LimitTexts): Partial<LimitTexts> {
  return byLimit(({ name, kind }) => readAmount(texts[name], kind).error);
}

export function limitsIn(texts: LimitTexts): TenantLimits {
  return byLimit(({ name, kind }) => readAmount(texts[name], kind).value);
}

/** A limit that was cleared is there as undefined. */
export function changedLimits(texts: LimitTexts, before: TenantLimits): TenantLimits {
  const typed = Object.entries(limitsIn(texts)) as [keyof TenantLimits, number | undefined][];
  return Object.fromEntries(typed.filter(([name, limit]) => limit !== before[name]));
}

interface LimitFieldsProps<Values extends LimitTexts> {
  form: Form<Values>;
  holder: LimitHolder;
  /** What holds where a field is left empty. */
  inherited: TenantLimits | undefined;
}

export function LimitFields<Values extends LimitTexts>({
  form,
  holder,
  inherited,
}: LimitFieldsProps<Values>): ReactNode {
  return (
    <div className="columns">
      {LIMIT_FIELDS.map(({ name, label, kind }) => (
        <FormText
          key={name}
          form={form}
          name={name as FieldPathByValue<Values, string>}
          label={label}
          inputMode={kind === 'bytes' ? 'text' : 'decimal'}
          hint={kind === 'bytes' && 'For files, such as 500 MiB or 2 GB.'}
          placeholder={formatLimit(inherited?.[name], kind, holder)}
        />
      ))}
    </div>
  );
}

function byLimit<T>(valueOf: (field: (typeof LIMIT_FIELDS)[number]) => T): Record<keyof TenantLimits, T> {
  const entries = LIMIT_FIELDS.map((field) => [field.name, valueOf(field)]);
  return Object.fromEntries(entries) as Record<keyof TenantLimits, T>;
}

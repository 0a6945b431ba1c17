import type { ReactNode } from 'react';
import { ListAllTurns, ModelName } from '#contracts';
import { FormDialog, FormText, useForm } from '../../kit';
import { boundOf, type FilterValues, groupFilters } from './work-filters';

const MINUTE_LENGTH = '2027-01-31T09:30'.length;

interface MoreFiltersProps {
  values: FilterValues;
  onApply: (changes: FilterValues) => void;
  onClose: () => void;
}

export function MoreFiltersDialog({ values, onApply, onClose }: MoreFiltersProps): ReactNode {
  const { model = '', error_code = '', refused_parameter } = values;
  const minuteOf = (name: 'from' | 'to'): string =>
    boundOf(name, values[name])?.toISOString().slice(0, MINUTE_LENGTH) ?? '';
  const form = useForm({
    initial: {
      model,
      error_code,
      refused_parameter: refused_parameter ?? '',
      from: minuteOf('from'),
      to: minuteOf('to'),
    },
    check: (typed) => ({
      model: faultOf(typed.model, ModelName),
      error_code: faultOf(typed.error_code, ListAllTurns.query.properties.error_code!),
      to: typed.to && typed.to <= typed.from ? 'Must be after the start.' : undefined,
    }),
    save(typed) {
      onApply({
        ...(typed.model !== model && groupFilters(values, 'model', typed.model.trim())),
        error_code: typed.error_code.trim(),
        refused_parameter: typed.refused_parameter.trim(),
        from: typed.from && `${typed.from}:00Z`,
        to: typed.to && `${typed.to}:00Z`,
      });
      onClose();
    },
  });
  return (
    <FormDialog form={form} title="More filters" submitLabel="Apply" onClose={onClose}>
      <FormText form={form} name="model" label="Model" mono />
      <FormText form={form} name="error_code" label="Error code" placeholder="timeout" mono />
      {refused_parameter !== undefined && (
        <FormText
          form={form}
          name="refused_parameter"
          label="Refused parameter"
          placeholder="items[].count"
          maxLength={256}
          mono
        />
      )}
      <div className="columns">
        <FormText form={form} name="from" label="From (UTC)" type="datetime-local" />
        <FormText form={form} name="to" label="Before (UTC)" type="datetime-local" />
      </div>
    </FormDialog>
  );
}

function faultOf(text: string, shape: { pattern?: string; description?: string }): string | undefined {
  return text.trim() && !new RegExp(shape.pattern!).test(text.trim())
    ? `Must be ${shape.description}.`
    : undefined;
}

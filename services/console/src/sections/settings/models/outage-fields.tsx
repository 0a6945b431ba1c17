import { Plus, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { DEFAULT_PATIENCE_MS, LIMITS } from '#contracts';
import { Button, type Form, FormText, Menu, useField } from '../../../kit';
import type { ModelForm } from './model-form';

/** `others` are the names of the tenant's other models. */
export function OutageFields({ form, others }: { form: Form<ModelForm>; others: string[] }): ReactNode {
  const { value: fallbacks, error, onChange, ref } = useField<string[], ModelForm>(form, 'fallbacks');
  const possible = others.filter((name) => !fallbacks.includes(name));
  const canAdd = possible.length > 0 && fallbacks.length < LIMITS.fallbacksPerModel;
  return (
    <>
      <div ref={ref} className="field" role="group" aria-label="Fallbacks">
        <div className="field-label">Fallbacks</div>
        <div className="row wrap">
          {fallbacks.map((name, index) => (
            <Button
              key={name}
              size="small"
              aria-label={`Remove fallback ${index + 1}. ${name}`}
              onClick={() => onChange(fallbacks.toSpliced(index, 1))}
            >
              {index + 1}. {name}
              <X />
            </Button>
          ))}
          <Menu
            label="Add a fallback"
            trigger={
              <Button size="small" icon={Plus} disabled={!canAdd}>
                Add a fallback
              </Button>
            }
            items={possible.map((name) => ({ label: name, onSelect: () => onChange([...fallbacks, name]) }))}
          />
        </div>
        <p className={error ? 'field-error' : 'field-hint'}>
          {error ?? 'Other models, asked in this order while this one is unavailable.'}
        </p>
      </div>
      <FormText
        form={form}
        name="patience_ms"
        label="Patience"
        optional
        inputMode="numeric"
        placeholder={String(DEFAULT_PATIENCE_MS)}
        hint="How many milliseconds an outage is waited out before a turn fails."
      />
    </>
  );
}

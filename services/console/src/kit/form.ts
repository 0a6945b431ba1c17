import { useState } from 'react';
import {
  type DefaultValues,
  type FieldErrors,
  type FieldPathByValue,
  type FieldValues,
  type Path,
  useController,
  useForm as useHookForm,
  type UseFormReturn,
  useWatch,
} from 'react-hook-form';
import { fieldError, messageOf } from '../api/problems';

/** A text for some of a form's fields. */
type ByField<Values> = Partial<Record<keyof Values, string>>;
type Save<Values> = (values: Values) => unknown;

interface FormOptions<Values> {
  initial: Values;
  /** What to say of each field that is left blank. */
  required?: ByField<NoInfer<Values>>;
  /** Finds the other faults that need no request. */
  check?: (values: Values) => ByField<NoInfer<Values>>;
  /** Called once there is no fault. If it rejects, the values stay and the form shows why. */
  save: Save<NoInfer<Values>>;
  /** What the API's refusals call a field, where that is not its name. */
  apiNames?: ByField<NoInfer<Values>>;
  /** The field that shows the refusals which name none. */
  fallbackField?: keyof NoInfer<Values>;
}

export interface Form<Values extends FieldValues> extends Pick<
  UseFormReturn<Values>,
  'control' | 'reset' | 'setValue'
> {
  values: Values;
  isSaving: boolean;
  /** Why the last save failed, unless a field says so. */
  refusal: unknown;
  submit: (save?: Save<Values>) => void;
  /** The fields that are on the page. */
  elements: Map<string, HTMLElement>;
}

/** The values and faults of a flat form. A failed submit moves the focus to the first faulty field. */
export function useForm<Values extends FieldValues>(options: FormOptions<Values>): Form<Values> {
  const { initial, apiNames, fallbackField } = options;
  const [elements] = useState(() => new Map<string, HTMLElement>());
  const [refusal, setRefusal] = useState<unknown>();
  const { control, reset, setValue, handleSubmit, setError, formState } = useHookForm<Values>({
    defaultValues: initial as DefaultValues<Values>,
    // The library would go by the order of mounting, which is wrong for a field that appears later.
    shouldFocusError: false,
    resolver(values) {
      const errors = errorsOf(values, options);
      return Object.keys(errors).length > 0 ? { values: {}, errors } : { values, errors: {} };
    },
  });
  const values = useWatch({ control }) as Values;
  const isSaving = formState.isSubmitting;

  function showRefusal(error: unknown): void {
    const faults = [...elements.keys()].flatMap((name) => {
      const message = fieldError(error, apiNames?.[name as keyof Values] ?? name);
      return message ? [{ name, message }] : [];
    });
    if (faults.length === 0 && fallbackField)
      faults.push({ name: String(fallbackField), message: messageOf(error) });
    if (faults.length === 0) setRefusal(error);
    for (const { name, message } of faults) setError(name as Path<Values>, { type: 'refusal', message });
    focusFirst(faults.map(({ name }) => elements.get(name)));
  }

  function submit(save = options.save): void {
    if (isSaving) return;
    setRefusal(undefined);
    void handleSubmit(
      (valid) => Promise.resolve(valid).then(save).catch(showRefusal),
      (errors) => focusFirst(Object.keys(errors).map((name) => elements.get(name))),
    )();
  }

  return { control, reset, setValue, values, isSaving, refusal, submit, elements };
}

export interface BoundField<Value> {
  value: Value;
  error?: string;
  onChange: (value: Value) => void;
  ref: (element: HTMLElement | null) => void;
}

/** The properties that tie a control to one of a form's values. */
export function useField<Value, Values extends FieldValues>(
  { control, elements }: Form<Values>,
  name: FieldPathByValue<Values, Value>,
): BoundField<Value> {
  const { field, fieldState } = useController({ control, name });
  return {
    value: field.value,
    error: fieldState.error?.message,
    onChange: field.onChange,
    ref: (element) => void (element ? elements.set(name, element) : elements.delete(name)),
  };
}

function errorsOf<Values extends FieldValues>(
  values: Values,
  { required = {}, check }: FormOptions<Values>,
): FieldErrors<Values> {
  const blank = Object.entries(required).filter(([name]) => isBlank(values[name]));
  const faults = [...Object.entries(check?.(values) ?? {}), ...blank].filter(([, message]) => message);
  return Object.fromEntries(
    faults.map(([name, message]) => [name, { type: 'validate', message }]),
  ) as FieldErrors<Values>;
}

function isBlank(value: string | readonly unknown[]): boolean {
  return (typeof value === 'string' ? value.trim() : value).length === 0;
}

function focusFirst(elements: (HTMLElement | undefined)[]): void {
  const [first] = elements
    .filter((element) => element !== undefined)
    .sort((one, other) => (one.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1));
  // A group of switches cannot take the focus itself.
  (first?.querySelector<HTMLElement>('button:enabled') ?? first)?.focus();
}

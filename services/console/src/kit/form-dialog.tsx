import type { ComponentProps, ReactNode } from 'react';
import type { FieldValues } from 'react-hook-form';
import { CancelOrSubmit, Dialog } from './dialog';
import type { Form } from './form';
import { ErrorNotice } from './states';

interface FormDialogProps<Values extends FieldValues> extends Pick<
  ComponentProps<typeof Dialog>,
  'title' | 'description' | 'size'
> {
  form: Form<Values>;
  submitLabel: string;
  danger?: boolean;
  /** Set until what the form's checks need has been read. */
  isLoading?: boolean;
  /** Otherwise it stays open during a save, whose reply may hold a credential that is shown only once. */
  closesWhileSaving?: boolean;
  /** A button beside the refusal that is shown above the fields. */
  remedy?: ReactNode;
  onClose: () => void;
  children: ReactNode;
}

export function FormDialog<Values extends FieldValues>({
  form,
  submitLabel,
  danger,
  isLoading,
  closesWhileSaving,
  remedy,
  onClose,
  children,
  ...look
}: FormDialogProps<Values>): ReactNode {
  function close(): void {
    if (closesWhileSaving || !form.isSaving) onClose();
  }
  const footer = (
    <CancelOrSubmit
      onCancel={close}
      variant={danger ? 'danger' : 'primary'}
      busy={form.isSaving || Boolean(isLoading)}
    >
      {submitLabel}
    </CancelOrSubmit>
  );
  return (
    <Dialog open onOpenChange={close} onSubmit={() => form.submit()} footer={footer} {...look}>
      <ErrorNotice error={form.refusal} action={remedy} />
      {children}
    </Dialog>
  );
}

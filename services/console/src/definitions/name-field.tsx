import { type ComponentProps, createContext, type ReactNode, use, useEffect, useId, useState } from 'react';
import { TextField } from '../kit';
import { faultOfName, type NameRule } from './names';

/** What is wrong with each name that is being typed. The definition still has the old name, so a save must wait. */
export const NameFaults = createContext(new Map<string, string>());

/** Why nothing may be saved yet, if that is so. */
export function refusalOfNames(faults: Map<string, string>): Error | undefined {
  const [fault] = faults.values();
  return fault === undefined ? undefined : new Error(`Nothing was saved. ${fault}`);
}

interface NameFieldProps extends Pick<ComponentProps<'input'>, 'autoFocus' | 'onFocus'> {
  label: string;
  hideLabel?: boolean;
  value: string;
  rule?: NameRule;
  taken: readonly string[];
  onRename: (name: string) => void;
}

/** Renames on Enter or on leaving, because on the way a name passes through others that are taken. */
export function NameField({ value, rule = {}, taken, onRename, ...labelled }: NameFieldProps): ReactNode {
  const [typed, setTyped] = useState<string>();
  const name = typed?.trim() ?? value;
  const fault = name === value ? undefined : faultOfName(name, rule, taken);

  const [faults, id] = [use(NameFaults), useId()];
  useEffect(() => {
    if (fault) faults.set(id, `“${value}” cannot be renamed to “${name}”. ${fault}`);
    return () => void faults.delete(id);
  }, [faults, id, fault, value, name]);

  function commit(): void {
    if (fault) return;
    setTyped(undefined);
    if (name !== value) onRename(name);
  }

  return (
    <TextField
      {...labelled}
      mono
      value={typed ?? value}
      error={fault}
      onChange={setTyped}
      onBlur={commit}
      onKeyDown={({ key }) => key === 'Enter' && commit()}
    />
  );
}

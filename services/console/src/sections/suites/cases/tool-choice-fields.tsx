import type { ReactNode } from 'react';
import type { ToolChoice } from '#contracts';
import { NameSelect } from '../../../definitions/name-select';
import { SelectField } from '../../../kit';
import { faultOfTool, type PartProps } from './case-props';

const CHOICES = [
  { value: 'auto', label: 'May call a tool' },
  { value: 'none', label: 'Must call no tool' },
  { value: 'required', label: 'Must call a tool' },
  { value: 'function', label: 'Must call this tool' },
] as const;

/** A list of allowed tools, as a recording may have, is shown and kept until another choice is made. */
export function ToolChoiceFields({
  value = 'auto',
  onChange,
  field,
  scope,
}: PartProps<ToolChoice | undefined>): ReactNode {
  const { type, function: named, allowed_tools } = typeof value === 'string' ? { type: value } : value;
  const chooseTool = (name: string): void => onChange({ type: 'function', function: { name } });
  const allowed = allowed_tools && {
    value: 'allowed_tools' as const,
    label: `${allowed_tools.mode === 'required' ? 'Must' : 'May'} call one of ${allowed_tools.tools.map((tool) => tool.function.name).join(', ')}`,
  };

  function choose(choice: typeof type): void {
    if (choice === 'function') chooseTool(scope.library.tools[0]?.name ?? '');
    else if (choice !== 'allowed_tools') onChange(choice === 'auto' ? undefined : choice);
  }

  return (
    <>
      <SelectField
        label="The model"
        options={allowed ? [...CHOICES, allowed] : CHOICES}
        value={type}
        error={scope.errorOf(field)}
        onChange={choose}
      />
      {named && (
        <NameSelect
          label="Tool to call"
          items={scope.library.tools}
          value={named.name}
          error={faultOfTool(scope, named.name, `${field}.function`)}
          onChange={chooseTool}
        />
      )}
    </>
  );
}

import type { ComponentProps, ReactNode } from 'react';
import { ButtonLink, Loaded, Notice } from '../kit';
import { isImplicit, useCallableTools, useTools } from './library';
import { Picker } from './picker';

type ToolPickerProps = Omit<ComponentProps<typeof Picker>, 'items' | 'empty'> & { taken?: readonly string[] };

/** Reads the tools only once it is opened, as they may be thousands. */
export function ToolPicker({ taken = [], ...picker }: ToolPickerProps): ReactNode {
  const tools = useTools();
  const items = (useCallableTools(tools.data) ?? []).filter(({ name }) => !taken.includes(name));
  const advice = (
    <Loaded query={tools}>
      {() => (
        <Notice
          action={
            <ButtonLink size="small" to="/tools/new">
              New tool
            </ButtonLink>
          }
        >
          No tool of yours is left to add. Your edits here are kept while you make one.
        </Notice>
      )}
    </Loaded>
  );
  return (
    <Picker {...picker} items={items} empty={null}>
      {items.every(isImplicit) && advice}
    </Picker>
  );
}

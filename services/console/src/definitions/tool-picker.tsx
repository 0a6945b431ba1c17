import { Wrench } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { ButtonLink, Empty, Loaded } from '../kit';
import { useTools } from './library';
import { Picker } from './picker';

type ToolPickerProps = Omit<ComponentProps<typeof Picker>, 'items' | 'empty'> & { taken?: readonly string[] };

/** Reads the tools only once it is opened, as they may be thousands. */
export function ToolPicker({ taken = [], ...picker }: ToolPickerProps): ReactNode {
  const tools = useTools();
  const empty = (
    <Loaded query={tools}>
      {() => (
        <Empty
          icon={Wrench}
          title="No tool is left to add"
          action={<ButtonLink to="/tools/new">New tool</ButtonLink>}
        >
          Your edits here are kept while you make one.
        </Empty>
      )}
    </Loaded>
  );
  return (
    <Picker
      {...picker}
      items={(tools.data ?? []).filter(({ name }) => !taken.includes(name))}
      empty={empty}
    />
  );
}

import { RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { isToolPattern, type Tool } from '#contracts';
import { api, path, useAction } from '../../api';
import { named } from '../../definitions/library';
import { Button, formatCountOf, toast } from '../../kit';
import { allEntriesOf, fullEntry, newerVersion, withNewestPins } from './agent-edits';
import type { AgentProps } from './agent-props';

/** Moves every pin of the agent, in whichever list. It asks the server, since the page's list of tools may be old. */
export function UpdateAllButton({ editing: { draft }, library }: AgentProps): ReactNode {
  const pins = allEntriesOf(draft.value)
    .flatMap((entry) => (isToolPattern(entry) ? [] : fullEntry(entry)))
    .filter(({ version }) => version !== undefined);
  const names = [...new Set(pins.map(({ name }) => name))];
  const readable = names.filter((name) => named(library.tools, name));
  const updating = useAction(
    () => Promise.all(readable.map((name) => api.get<Tool>(path`/v1/tools/${name}`))),
    {
      refresh: [],
      onSuccess(tools) {
        const count = pins.filter((pin) => newerVersion(pin, tools)).length;
        const unread = names.filter((name) => !readable.includes(name));
        if (count > 0) {
          draft.set((agent) => withNewestPins(agent, tools));
          toast(`Updated ${formatCountOf(count, 'pin')}. Save to apply.`);
        } else if (unread.length === 0) toast('Every tool is at its newest version');
        if (unread.length > 0)
          toast.error(`Not checked, as your key does not see them: ${unread.join(', ')}`);
      },
    },
  );
  return (
    <Button
      size="small"
      variant="ghost"
      icon={RefreshCw}
      title="Move each pin, in every state and at the opening, to its tool's newest version"
      busy={updating.isPending}
      onClick={() => updating.mutate()}
    >
      Update all
    </Button>
  );
}

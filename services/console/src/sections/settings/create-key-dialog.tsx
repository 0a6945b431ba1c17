import type { ReactNode } from 'react';
import { KeyRestrictions, type Scope, SCOPES } from '#contracts';
import { api, useAccount, useAction } from '../../api';
import { FormDialog, FormText, useForm } from '../../kit';
import { ShownOnceDialog } from './shown-once-dialog';
import { SwitchList } from './switch-list';

const SCOPE_HINTS: Record<Scope, string> = {
  define: 'Change definitions, secrets and keys. Guard it as you guard the secrets.',
  run: 'Start turns, calls and conversations.',
  approve: 'Approve and reject calls.',
  read: 'Read definitions, activity and usage.',
};

const NAME_PATTERN = new RegExp(KeyRestrictions.properties.tools.items.pattern!);

interface KeyForm {
  name: string;
  scopes: Scope[];
  tools: string;
  agents: string;
  user: string;
}

export function CreateKeyDialog({ onClose }: { onClose: () => void }): ReactNode {
  const own = useAccount().scopes;
  const create = useAction(
    ({ name, scopes, tools, agents, user }: KeyForm) =>
      api.post<{ api_key: string }>('/v1/keys', {
        name: name.trim() || undefined,
        scopes,
        tools: patternsIn(tools),
        agents: patternsIn(agents),
        user: user || undefined,
      }),
    { refresh: ['/v1/keys'], inlineError: true },
  );
  const form = useForm<KeyForm>({
    initial: {
      name: '',
      scopes: own.filter((scope) => scope === 'run' || scope === 'read'),
      tools: '',
      agents: '',
      user: '',
    },
    required: { scopes: 'Choose at least one scope.' },
    check: ({ scopes, tools, agents, user }) => ({
      scopes:
        scopes.includes('define') && (tools.trim() || agents.trim() || user)
          ? 'A limited key cannot have define, with which it could lift its own limits.'
          : undefined,
      tools: faultOfPatterns(tools),
      agents: faultOfPatterns(agents),
    }),
    save: create.mutateAsync,
  });

  if (create.data)
    return (
      <ShownOnceDialog
        title="Your new key"
        credentials={{ 'API key': create.data.api_key }}
        onClose={onClose}
      />
    );
  return (
    <FormDialog form={form} title="Create a key" size="wide" submitLabel="Create key" onClose={onClose}>
      <div className="columns">
        <div className="stack">
          <FormText form={form} name="name" label="Name" optional placeholder="What will use it" />
          <SwitchList
            form={form}
            name="scopes"
            label="Scopes"
            options={SCOPES.map((scope) => ({
              value: scope,
              label: scope,
              description: own.includes(scope) ? SCOPE_HINTS[scope] : 'Your own key lacks this scope.',
              disabled: !own.includes(scope),
            }))}
          />
        </div>
        <div className="stack">
          <FormText
            form={form}
            name="tools"
            label="Only these tools"
            optional
            mono
            placeholder="find_order, shop_*"
          />
          <FormText
            form={form}
            name="agents"
            label="Only these agents"
            optional
            mono
            placeholder="support"
            hint="Names, in which * stands for any text. With either list, the key can use nothing else: no workflow and no bare model. A listed agent still uses its own tools."
          />
          <FormText
            form={form}
            name="user"
            label="Only this user"
            optional
            mono
            hint="All its work is this user's, and it sees nobody else's."
          />
        </div>
      </div>
    </FormDialog>
  );
}

/** A text of separators alone gives an empty list, which allows nothing, rather than no limit. */
function patternsIn(text: string): string[] | undefined {
  return text.trim() ? text.split(/[\s,]+/).filter(Boolean) : undefined;
}

function faultOfPatterns(text: string): string | undefined {
  const unfit = patternsIn(text)?.find((pattern) => !NAME_PATTERN.test(pattern));
  return unfit && `“${unfit}” is not a name. Use letters, digits, "_", "-", "." and "*", up to 128.`;
}

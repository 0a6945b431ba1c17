import { Lock } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useNavigate, useSearchParams } from 'react-router';
import type { Agent, Conversation, Turn } from '#contracts';
import type { JsonObject } from '#json';
import { api, path, useAction, useAll, useCan, useReach } from '../../api';
import { useModels, useWorkingAgents } from '../../definitions/library';
import { Button, Empty, ErrorNotice, Loaded, Page, useDraft } from '../../kit';
import { UserField } from '../users/user-field';
import { UnacceptedNotice } from './attachment-list';
import { ChatLayout, PanelSection } from './chat-layout';
import { Composer } from './composer';
import { Invitation } from './invitation';
import { type Definitions, partnerOf, searchOf } from './partner';
import { PartnerFields } from './partner-fields';
import { RecentConversations } from './recent-conversations';
import { ScriptedNotice } from './scripted-notice';
import { isOnTrial } from './try-model';
import { useAttachments } from './use-attachments';
import type { Opening } from './use-sender';
import { VariablesEditor, variablesOf } from './variables';
import { VersionNotice } from './version-notice';

export function PlaygroundPage(): ReactNode {
  return (
    <Page title="Playground" layout="fill">
      {useCan('read') ? (
        <WithDefinitions />
      ) : (
        <Empty icon={Lock} title="Your key cannot see this">
          Following a conversation needs a key with the read scope.
        </Empty>
      )}
    </Page>
  );
}

function WithDefinitions(): ReactNode {
  const agents = useAll<Agent>('/v1/agents');
  const models = useModels();
  const working = useWorkingAgents();
  const canDefine = useCan('define');
  const drafts = working.data?.filter(({ draft }) => draft && canDefine);
  const query = {
    data: agents.data &&
      models.data &&
      drafts && { agents: agents.data, drafts, models: models.data.filter((model) => !isOnTrial(model)) },
    error: agents.error ?? models.error ?? working.error,
    refetch: () => Promise.all([agents.refetch(), models.refetch(), working.refetch()]),
  };
  return <Loaded query={query}>{(definitions) => <NewConversation definitions={definitions} />}</Loaded>;
}

function NewConversation({ definitions }: { definitions: Definitions }): ReactNode {
  const [search, setSearch] = useSearchParams();
  const navigate = useNavigate();
  const canRun = useCan('run');
  const { wholeTenant, user: fixedUser } = useReach();
  const partner = partnerOf(search, definitions, wholeTenant);
  const { kind, agent, version, model, tools } = partner;
  const chosen = kind === 'agent' ? { agent, agent_version: version } : { model, tools };
  // The address follows a moment later, which is too late for a text that is being typed.
  const [user, setUser] = useState(search.get('user') ?? '');
  const text = useDraft('playground.message', '');
  const attachments = useAttachments('playground.files', user || undefined);
  const variables = useDraft<JsonObject>('playground.values', {});

  const open = useAction(
    async (input: string | undefined) => {
      const body = {
        ...chosen,
        user: user || undefined,
        variables: variablesOf(variables.value),
        wait: false,
      };
      // A turn without a message has the model speak where there is no greeting.
      const id =
        input === undefined
          ? (await api.post<Turn>('/v1/turns', body)).conversation_id
          : (await api.post<Conversation>('/v1/conversations', body)).id;
      const files = input === undefined ? [] : attachments.stored.value;
      const state: Opening = { input, files, setup: searchOf(partner, user).toString() };
      await navigate(path`/playground/${id}`, { state });
      if (input === undefined) return;
      text.discard();
      attachments.stored.discard();
    },
    { refresh: [], inlineError: true },
  );

  const owner = attachments.stored.value.find((file) => file.user && file.user !== (fixedUser ?? user))?.user;
  const blocker = !partner[kind]
    ? `Sending needs ${kind === 'agent' ? 'an agent' : 'a model'}.`
    : owner && `A file was attached as ${owner}. Remove it, or chat as that user.`;
  const foot = (
    <>
      <VersionNotice {...chosen} />
      <ScriptedNotice {...chosen} />
      <UnacceptedNotice {...chosen} attachments={attachments} />
      <ErrorNotice error={open.error} />
      <Composer
        // Connecting a model removes the button that had the focus, so this takes it anew.
        key={definitions.models.length}
        text={text.value}
        onChange={text.set}
        attachments={attachments}
        onSend={() => open.mutate(text.value)}
        isBusy={open.isPending}
        blocker={blocker}
      />
    </>
  );
  const panel = (
    <>
      <PanelSection title="Talk to">
        <PartnerFields
          partner={partner}
          definitions={definitions}
          onChange={(change) => setSearch(searchOf({ ...partner, ...change }, user), { replace: true })}
        />
        <UserField
          value={user}
          onChange={(typed) => {
            setUser(typed);
            setSearch(searchOf(partner, typed), { replace: true });
          }}
        />
      </PanelSection>
      <PanelSection title="Variables">
        <VariablesEditor hint="The conversation starts with these." draft={variables} />
      </PanelSection>
      <RecentConversations />
    </>
  );
  const start = canRun && (
    <Button busy={open.isPending} onClick={() => open.mutate(undefined)}>
      Let it speak first
    </Button>
  );
  return (
    <ChatLayout foot={foot} panel={panel} onDrop={canRun ? attachments.add : undefined}>
      <Invitation partner={partner} definitions={definitions} start={start} />
    </ChatLayout>
  );
}

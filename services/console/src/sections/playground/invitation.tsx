import { Bot, MessagesSquare, Plug } from 'lucide-react';
import type { ReactNode } from 'react';
import { path, useCan, useReach } from '../../api';
import { named, useAgentVersion, useTool } from '../../definitions/library';
import { ButtonLink, Empty, Loaded } from '../../kit';
import { ConnectModelButton } from './connect-model';
import type { Definitions, Partner } from './partner';

interface InvitationProps {
  partner: Partner;
  definitions: Definitions;
  /** Starts without a message, for an agent that speaks first. */
  start: ReactNode;
}

/** Stands where the chat will be, and names the one thing to do next. */
export function Invitation({ partner, definitions, start }: InvitationProps): ReactNode {
  const canDefine = useCan('define');
  const { wholeTenant } = useReach();
  const pinned = useAgentVersion(partner.kind === 'agent' ? partner.agent : undefined, partner.version);
  if (partner.kind === 'model') return <ModelInvitation partner={partner} definitions={definitions} />;
  if (partner.version && !pinned.data) return <Loaded query={pinned}>{() => null}</Loaded>;
  const agent = pinned.data ?? named(definitions.agents, partner.agent);
  if (!agent) {
    return (
      <Empty
        icon={Bot}
        title={partner.agent ? `There is no agent named ${partner.agent}` : 'No agents yet'}
        action={canDefine && <ButtonLink to="/agents?new">New agent</ButtonLink>}
      >
        {wholeTenant
          ? 'An agent is a model with a prompt and tools. To try a tool without one, choose “A model with tools”.'
          : 'Your key is limited, and can chat here only with the agents that it may use.'}
      </Empty>
    );
  }
  const speaksFirst = Boolean(agent.greeting || agent.on_start?.length);
  return (
    <Empty icon={MessagesSquare} title={`Talk to ${agent.name}`} action={speaksFirst && start}>
      Its calls, speech and changes of state show here as they happen. Calls to live tools are real.
    </Empty>
  );
}

function ModelInvitation({ partner, definitions }: Omit<InvitationProps, 'start'>): ReactNode {
  const [first] = partner.tools;
  const tool = useTool(partner.tools.length === 1 ? first : undefined).data;
  if (!partner.model) {
    const actions = (
      <>
        <ConnectModelButton variant="primary" />
        {first && <ButtonLink to={path`/tools/${first}/test`}>Test the tool without one</ButtonLink>}
      </>
    );
    return (
      <Empty
        icon={Plug}
        title={first ? `Connect a model to call ${first}` : 'Connect a model'}
        action={actions}
      >
        {definitions.models.length > 0 &&
          'You have only a scripted model, which plays fixed replies and cannot decide to call your tool. '}
        You need a provider's key, or a local server such as Ollama.
      </Empty>
    );
  }
  const isLive = (tool?.mode ?? 'live') === 'live';
  return (
    <Empty
      icon={MessagesSquare}
      title={tool ? `Ask for something that needs ${tool.name}` : `Talk to ${partner.model}`}
    >
      {first
        ? 'The model decides when to call, and with what. '
        : 'Add tools on the right, and watch the model call them. '}
      {isLive ? 'Calls to live tools are real.' : 'This tool is not live, so its endpoint will get nothing.'}
    </Empty>
  );
}

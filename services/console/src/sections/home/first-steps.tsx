import { clsx } from 'clsx';
import { Check, MessagesSquare, Wrench } from 'lucide-react';
import type { ReactNode } from 'react';
import { type Call, LIMITS, type Model, type PageOf, type Tool } from '#contracts';
import { useAll, useCan, useGet } from '../../api';
import { ButtonLink, Card, Loaded } from '../../kit';
import { ConnectModelButton } from '../playground/connect-model';
import { isReal } from '../playground/scripted-notice';
import { playgroundLink } from '../tools/links';
import styles from './first-steps.module.css';

const RECENT_CALLS = 10;

export function FirstSteps(): ReactNode {
  // One page is enough to tell a newcomer from a tenant with thousands.
  const tools = useGet<PageOf<Tool>>('/v1/tools', { query: { limit: LIMITS.pageSize } });
  const models = useAll<Model>('/v1/models');
  return (
    <Card title="Let a model call your API" flush>
      <Loaded query={tools}>
        {(firstTools) => (
          <Loaded query={models}>{(allModels) => <Steps tools={firstTools} models={allModels} />}</Loaded>
        )}
      </Loaded>
    </Card>
  );
}

function Steps({ tools, models }: { tools: PageOf<Tool>; models: Model[] }): ReactNode {
  const canDefine = useCan('define');
  // The demo's tool is a mock, with nowhere to call.
  const tool = newestOf(tools.data.filter(({ target }) => target));
  const model = newestOf(models.filter(isReal));
  const calls = useGet<PageOf<Call>>(useCan('read') && tool ? '/v1/calls' : undefined, {
    query: { tool: tool?.name, status: 'succeeded', limit: RECENT_CALLS },
  });
  const wasCalled = calls.data?.data.some(({ turn_id }) => turn_id);
  const lack = models.length > 0 ? 'You have only a scripted one, which plays fixed replies. ' : '';
  return (
    <ol className={styles.steps}>
      <Step number={1} title="Create a tool" isDone={Boolean(tool)}>
        <p>
          {tools.next_cursor
            ? `You have more than ${LIMITS.pageSize}.`
            : tool
              ? `Your latest is ${tool.name}.`
              : 'Name its parameters and point it at your webhook.'}
        </p>
        {canDefine && (
          <ButtonLink to="/tools/new" icon={Wrench} variant={tool ? 'secondary' : 'primary'}>
            {tool ? 'Create another' : 'Create a tool'}
          </ButtonLink>
        )}
      </Step>
      <Step number={2} title="Connect a model" isDone={Boolean(model)}>
        <p>
          {model
            ? `Your latest is ${model.name}.`
            : `${lack}Paste a provider's key or a local server's address.`}
        </p>
        {model ? (
          <ButtonLink to="/settings/models">Manage models</ButtonLink>
        ) : (
          <ConnectModelButton variant={tool ? 'primary' : 'secondary'} />
        )}
      </Step>
      <Step number={3} title="Watch the model call it" isDone={wasCalled}>
        <p>Ask in plain words, and see the call and its result. No agent is needed.</p>
        <ButtonLink
          to={tool ? playgroundLink(tool.name) : '/playground'}
          icon={MessagesSquare}
          variant={tool && model && !wasCalled ? 'primary' : 'secondary'}
        >
          {tool ? 'Try it in the playground' : 'Open the playground'}
        </ButtonLink>
      </Step>
    </ol>
  );
}

interface StepProps {
  number: number;
  title: string;
  isDone?: boolean;
  children: ReactNode;
}

function Step({ number, title, isDone, children }: StepProps): ReactNode {
  return (
    <li className={styles.step}>
      <span className={clsx(styles.mark, isDone ? 'tone-success' : 'tone-accent')}>
        {isDone ? <Check role="img" aria-label="Done" /> : number}
      </span>
      <div className={styles.text}>
        <h3>{title}</h3>
        {children}
      </div>
    </li>
  );
}

function newestOf<Definition extends { created_at: string }>(all: Definition[]): Definition | undefined {
  return all.toSorted((one, other) => other.created_at.localeCompare(one.created_at))[0];
}

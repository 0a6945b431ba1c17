import {
  ArrowRightLeft,
  AudioLines,
  type LucideIcon,
  Milestone,
  PhoneOff,
  Search,
  Wrench,
} from 'lucide-react';
import { Fragment, memo, type ReactNode } from 'react';
import { Link } from 'react-router';
import { type Call, SEARCH_TOOL_NAME, type Tool } from '#contracts';
import { path, useGet } from '../../../api';
import { FileList } from '../../../files/file-list';
import { Markdown } from '../../../kit/markdown';
import { toolLink } from '../../tools/links';
import { CallCard } from '../calls/call-card';
import type { Step } from './exchanges';
import styles from './history.module.css';

/** Every delta renders the page, and only the last text has changed. */
const Text = memo(Markdown);

export function StepView({ step, showsAttempts }: { step: Step; showsAttempts?: boolean }): ReactNode {
  switch (step.kind) {
    case 'user':
    case 'system':
      return (
        <div className="stack tight">
          <FileList files={step.files ?? []} />
          {step.text && <p className={styles.typed}>{step.text}</p>}
        </div>
      );
    case 'text':
      return step.resultOf ? <ResultText text={step.text} call={step.resultOf} /> : <Text text={step.text} />;
    case 'call':
      return <CallCard call={step.call} showsAttempts={showsAttempts} />;
    case 'earlier_call':
      return (
        <div className="stack tight">
          <Aside icon={Wrench}>
            Called <Link to={path`/activity/calls/${step.id}`}>{step.tool}</Link>
          </Aside>
          <FileList files={step.files ?? []} />
        </div>
      );
    case 'found':
      return <FoundTools tools={step.tools} query={step.query} />;
    case 'speech':
      return (
        <Aside icon={AudioLines}>
          Said meanwhile: <q>{step.text}</q>
        </Aside>
      );
    case 'state':
      return (
        <Aside icon={Milestone}>
          {step.state ? 'Entered the state' : 'Left its state'} <strong>{step.state}</strong>
        </Aside>
      );
    case 'agent':
      return (
        <Aside icon={ArrowRightLeft}>
          Handed off to <strong>{step.agent}</strong>
        </Aside>
      );
    case 'ended':
      return (
        <Aside icon={PhoneOff}>
          {step.transfer
            ? `Transferred to ${step.transfer.number}`
            : step.reason === 'hang_up'
              ? 'The caller hung up'
              : 'The agent ended the conversation'}
        </Aside>
      );
  }
}

function FoundTools({ tools, query }: { tools: string[]; query?: string }): ReactNode {
  return (
    <Aside icon={Search}>
      {query === undefined ? (
        'Offered for this message: '
      ) : (
        <>
          Asked <strong>{SEARCH_TOOL_NAME}</strong> for <q>{query}</q> and found
          {tools.length > 0 ? ' ' : ' nothing'}
        </>
      )}
      {tools.map((name, index) => (
        <Fragment key={name}>
          {index > 0 && ', '}
          <Link to={toolLink(name)}>{name}</Link>
        </Fragment>
      ))}
    </Aside>
  );
}

function Aside({ icon: Icon, children }: { icon: LucideIcon; children: ReactNode }): ReactNode {
  return (
    <p className={styles.aside}>
      <Icon />
      <span>{children}</span>
    </p>
  );
}

/** Images load at once only where the tenant wrote them, in a template. An inserted value may be a model's. */
function ResultText({ text, call: { tool, tool_version } }: { text: string; call: Call }): ReactNode {
  const address = tool_version === null ? undefined : path`/v1/tools/${tool}/versions/${tool_version}`;
  const used = useGet<Tool>(address).data;
  const template = used?.result?.type === 'template' ? used.result.template : '';
  return <Text text={text} images={imageCount(text) <= imageCount(template) ? 'load' : 'ask'} />;
}

function imageCount(markdown = ''): number {
  return markdown.split('![').length - 1;
}

import type { ReactNode } from 'react';
import type { Conversation } from '#contracts';
import { ButtonLink, Notice } from '../../kit';
import { runLink } from './links';

/** Marks a conversation that a suite's run has made. */
export function TrialNotice({ conversation: { suite_run_id } }: { conversation: Conversation }): ReactNode {
  if (!suite_run_id) return null;
  const action = (
    <ButtonLink size="small" to={runLink(suite_run_id)}>
      Open its run
    </ButtonLink>
  );
  return (
    <Notice tone="accent" action={action}>
      This is a test. Its calls reach no tool, and it cannot be continued or forked.
    </Notice>
  );
}

import type { ReactNode } from 'react';
import { type Conversation, hasTurnEnded, type Turn } from '#contracts';
import { api, path, useAction, useGet, withLabels } from '../../../api';
import { Button, CodeBlock, Dialog, ErrorNotice, Facts, FormText, Notice, TraceLink } from '../../../kit';
import { formatCount, formatDuration, formatMoney, useForm } from '../../../kit';
import { TurnWarnings } from '../../activity/history/turn-outcome';

export function TryModelDialog({ name, onClose }: { name: string; onClose: () => void }): ReactNode {
  const ask = useAction(
    async ({ input }: { input: string }) => {
      const { id } = await api.post<Conversation>('/v1/conversations', { model: name });
      return api.post<Turn>('/v1/turns', { conversation_id: id, input });
    },
    { refresh: [], inlineError: true },
  );
  const form = useForm({ initial: { input: 'Say hello in one short sentence.' }, save: ask.mutateAsync });
  // A slow model outlasts the request that waits for it.
  const later = useGet<Turn>(
    ask.data && !hasTurnEnded(ask.data.status) ? path`/v1/turns/${ask.data.id}` : undefined,
  );
  const turn = later.data ?? ask.data;
  const hasEnded = turn !== undefined && hasTurnEnded(turn.status);
  const footer = (
    <>
      <Button onClick={onClose}>Done</Button>
      <Button type="submit" variant="primary" busy={form.isSaving || (turn && !hasEnded && !later.error)}>
        Send
      </Button>
    </>
  );
  return (
    <Dialog
      open
      onOpenChange={onClose}
      title={`Try ${name}`}
      description="Sends one real request, which counts as usage."
      footer={footer}
      onSubmit={() => form.submit()}
    >
      <FormText form={form} name="input" label="Message" />
      <ErrorNotice error={form.refusal ?? later.error} />
      {hasEnded && <Outcome turn={turn} />}
    </Dialog>
  );
}

function Outcome({ turn }: { turn: Turn }): ReactNode {
  if (turn.status !== 'completed')
    return <Notice tone="danger">{withLabels(turn.error?.message ?? 'The request was cancelled.')}</Notice>;
  const { input_tokens, output_tokens, model_cost_micros } = turn.usage;
  return (
    <>
      {!turn.skipped_models?.length && <Notice tone="success">The model answered.</Notice>}
      <TurnWarnings turn={turn} />
      <CodeBlock label="Reply" text={turn.output} maxHeight={160} />
      <Facts
        facts={{
          Time:
            turn.finished_at && formatDuration(Date.parse(turn.finished_at) - Date.parse(turn.created_at)),
          Tokens: `${formatCount(input_tokens)} in, ${formatCount(output_tokens)} out`,
          Cost: formatMoney(model_cost_micros),
          Trace: <TraceLink traceId={turn.trace_id} />,
        }}
      />
    </>
  );
}

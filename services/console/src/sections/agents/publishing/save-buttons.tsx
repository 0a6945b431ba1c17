import { MessagesSquare, Rocket } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import { path, useCan } from '../../../api';
import { Button, ConfirmDialog } from '../../../kit';
import type { AgentProps } from '../agent-props';

type Props = Pick<AgentProps, 'editing'>;

/** The page shows why a save has failed. */
const ignore = (): void => undefined;

export function SaveButtons({
  editing,
  onPublish,
}: Props & { onPublish: (version: number) => void }): ReactNode {
  const { version, hasChanges, isDraftVersion, baseDraft, isSaving, isSavingDraft } = editing;
  const [isConfirming, setConfirming] = useState(false);
  const saveLive = (): void => void editing.save().catch(ignore);
  return (
    <>
      <Button
        variant={hasChanges && isDraftVersion ? 'primary' : 'secondary'}
        busy={isSavingDraft}
        disabled={isSaving && !isSavingDraft}
        onClick={() => void editing.save({ asDraft: true }).catch(ignore)}
      >
        Save as draft
      </Button>
      {version && isDraftVersion && !hasChanges ? (
        <Button key="publish" variant="primary" icon={Rocket} onClick={() => onPublish(version)}>
          Publish
        </Button>
      ) : (
        <Button
          variant={hasChanges && !isDraftVersion ? 'primary' : 'secondary'}
          busy={isSaving && !isSavingDraft}
          disabled={isSavingDraft}
          onClick={baseDraft ? () => setConfirming(true) : saveLive}
        >
          Save live
        </Button>
      )}
      <ConfirmDialog
        open={isConfirming}
        title="Make the draft live?"
        confirmLabel="Save live"
        onOpenChange={setConfirming}
        onConfirm={saveLive}
      >
        What is in the editor, which began as draft {baseDraft}, will serve at once, without a test.
      </ConfirmDialog>
    </>
  );
}

/** Edits to an agent that exists are tried as a draft, so that trying them changes nothing for its users. */
export function TryButton({ editing }: Props): ReactNode {
  const { name, version, hasChanges, isDraftVersion } = editing;
  const navigate = useNavigate();
  const [canRun, canDefine] = [useCan('run'), useCan('define')];
  if (!canRun || (isDraftVersion && !canDefine)) return null;
  const asDraft = version !== undefined;

  function tryIt(): void {
    editing
      .save({ asDraft })
      .then(
        (stored) =>
          navigate(path`/playground?agent=${name}` + (stored.draft ? `&version=${stored.version}` : '')),
        ignore,
      );
  }

  const [edited, unedited] = [
    asDraft ? 'Try as draft' : 'Save and try',
    isDraftVersion ? 'Try the draft' : 'Try it',
  ];
  return (
    <Button icon={MessagesSquare} disabled={editing.isSaving} onClick={tryIt}>
      {hasChanges ? edited : unedited}
    </Button>
  );
}

import { Play } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import { hasCode, useCan } from '../../api';
import { Button, DraftNotice, ErrorNotice, Notice, Page } from '../../kit';
import { FullPlanNotice } from './allowance';
import { ParameterNotices } from './editor/parameter-notices';
import { Steps } from './editor/steps';
import { type Place, useEditor } from './editor/use-editor';
import { playgroundLink, toolLink } from './links';

export function NewToolPage(): ReactNode {
  const navigate = useNavigate();
  const canRun = useCan('run');
  const [step, setStep] = useState<Place>('parameters');
  const editor = useEditor({
    onFault: setStep,
    onSaved: ({ name }) => void navigate(canRun ? playgroundLink(name) : toolLink(name)),
  });
  const save = { busy: editor.isSaving, disabled: editor.isReadOnly, onClick: editor.save };

  return (
    <Page
      title="New tool"
      parent={{ to: '/tools', label: 'Tools' }}
      actions={<Button {...save}>Save</Button>}
    >
      {editor.isReadOnly && <Notice>Creating a tool needs a key with the define scope.</Notice>}
      {!editor.isSaving && !hasCode(editor.saveError, 'plan_limit') && <FullPlanNotice />}
      <DraftNotice draft={editor.draft} />
      <ErrorNotice error={editor.saveError} />
      <ParameterNotices editor={editor} />
      <Steps
        editor={editor}
        step={step}
        onStep={setStep}
        finish={
          <Button variant="primary" icon={canRun ? Play : undefined} {...save}>
            {canRun ? 'Save and try it' : 'Save the tool'}
          </Button>
        }
      />
    </Page>
  );
}

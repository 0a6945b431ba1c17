import { Wrench } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import { Name, type Tool } from '#contracts';
import { api, hasCode, messageOf, path, useAction, useCan } from '../api';
import { Button, ButtonLink, FormDialog, FormText, toast, useForm } from '../kit';
import { TOOL_PATHS, toolLink } from '../sections/tools/links';
import { named, namesOf, useTools } from './library';
import { faultOfName, freeName } from './names';

interface UseAsToolProps {
  type: 'workflow' | 'agent';
  name: string;
  /** A tool can run only what has been saved. */
  isSaved: boolean;
}

/** The tool states no parameters or description, so it always has those of what it runs. */
export function UseAsTool({ type, name, isSaved }: UseAsToolProps): ReactNode {
  const tools = useTools().data;
  const navigate = useNavigate();
  const [isNaming, setNaming] = useState(false);
  const create = useAction(
    (tool: string) =>
      api.put<Tool>(path`/v1/tools/${tool}`, { target: { type, name } }, { ifNoneMatch: '*' }),
    {
      refresh: TOOL_PATHS,
      inlineError: true,
      done: 'Tool created',
      onSuccess: (tool) => void navigate(toolLink(tool.name)),
    },
  );
  if (!useCan('define') || !isSaved || !tools) return null;

  const made = tools.find(({ target }) => target?.type === type && 'name' in target && target.name === name);
  if (made && !create.isPending) {
    return (
      <ButtonLink icon={Wrench} to={toolLink(made.name)}>
        Open its tool
      </ButtonLink>
    );
  }

  function begin(): void {
    if (named(tools!, name)) return setNaming(true);
    create
      .mutateAsync(name)
      .catch((error) =>
        hasCode(error, 'version_conflict') ? setNaming(true) : toast.error(messageOf(error)),
      );
  }

  return (
    <>
      <Button icon={Wrench} busy={create.isPending} onClick={begin}>
        Use as a tool
      </Button>
      {isNaming && (
        <ToolNameDialog
          wanted={name}
          taken={[name, ...namesOf(tools)]}
          onName={create.mutateAsync}
          onClose={() => setNaming(false)}
        />
      )}
    </>
  );
}

interface ToolNameDialogProps {
  wanted: string;
  taken: string[];
  onName: (name: string) => Promise<unknown>;
  onClose: () => void;
}

function ToolNameDialog({ wanted, taken, onName, onClose }: ToolNameDialogProps): ReactNode {
  const form = useForm({
    initial: { name: freeName(wanted, taken) },
    check: ({ name }) => ({ name: faultOfName(name.trim(), Name, taken) }),
    fallbackField: 'name',
    save: ({ name }) =>
      onName(name.trim()).catch((error) => {
        throw hasCode(error, 'version_conflict') ? new Error('This name is taken.') : error;
      }),
  });
  return (
    <FormDialog
      form={form}
      title="Name the tool"
      description={`Another tool is already called ${wanted}, and it stays as it is.`}
      submitLabel="Create the tool"
      onClose={onClose}
    >
      <FormText form={form} name="name" label="Name" mono />
    </FormDialog>
  );
}

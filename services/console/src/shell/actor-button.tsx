import { CircleUser } from 'lucide-react';
import { type ReactNode, useState, useSyncExternalStore } from 'react';
import { UserId } from '#contracts';
import { FormDialog, FormText, useForm } from '../kit';
import { currentActor, keepActor, watchActor } from '../session/actor-store';

const PRINTABLE = new RegExp(UserId.pattern!, 'u');

/** Names the person who uses the key, for the audit log. */
export function ActorButton(): ReactNode {
  const actor = useSyncExternalStore(watchActor, currentActor);
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button type="button" className="nav-link actor" title="Your name" onClick={() => setOpen(true)}>
        <CircleUser />
        <span className="sidebar-text truncate">{actor || 'Give your name'}</span>
      </button>
      {isOpen && <ActorDialog actor={actor} onClose={() => setOpen(false)} />}
    </>
  );
}

function ActorDialog({ actor, onClose }: { actor: string; onClose: () => void }): ReactNode {
  const form = useForm({
    initial: { name: actor },
    check: ({ name }) => ({
      name: name.trim() && !PRINTABLE.test(name.trim()) ? 'Use at most 200 printable characters.' : undefined,
    }),
    save({ name }) {
      keepActor(name.trim());
      onClose();
    },
  });
  return (
    <FormDialog
      form={form}
      title="Who is using this key?"
      description="What you change or decide is recorded under this name, beside the key's. Toolbus does not verify it."
      submitLabel="Use this name"
      onClose={onClose}
    >
      <FormText
        form={form}
        name="name"
        label="Your name"
        optional
        autoComplete="name"
        hint="It stays in this browser until you sign out."
      />
    </FormDialog>
  );
}

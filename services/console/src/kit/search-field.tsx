import { type ComponentProps, type ReactNode, useEffect, useEffectEvent, useState } from 'react';
import { TextField } from './fields';

const PAUSE_MS = 300;

/** A text that the server is asked about. `onChange` waits for a pause in the typing, or for Enter or leaving. */
export function SearchField({ value, onChange, ...look }: ComponentProps<typeof TextField>): ReactNode {
  const [typed, setTyped] = useState(value);
  const [sent, setSent] = useState(value);
  const [seen, setSeen] = useState(value);
  if (value !== seen) {
    setSeen(value);
    setSent(value);
    // The echo of what was sent must not undo what has been typed since.
    if (value !== sent) setTyped(value);
  }

  function send(): void {
    if (typed === sent) return;
    setSent(typed);
    onChange(typed);
  }
  const sendAfterPause = useEffectEvent(send);
  useEffect(() => {
    const timer = setTimeout(() => sendAfterPause(), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);

  return (
    <TextField
      type="search"
      spellCheck={false}
      {...look}
      value={typed}
      onChange={setTyped}
      onBlur={send}
      onKeyDown={({ key }) => key === 'Enter' && send()}
    />
  );
}

import { useState } from 'react';

/** While a question is open, the value that it was asked about, whatever a refresh has brought since. */
export function useHeld<T>(value: T, isHeld: boolean): T {
  const [held, setHeld] = useState(value);
  if (!isHeld && held !== value) setHeld(value);
  return isHeld ? held : value;
}

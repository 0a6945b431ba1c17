import { type ComponentProps, type ReactNode, useRef } from 'react';
import { Button } from './button';

type FileButtonProps = ComponentProps<typeof Button> & {
  accept?: string;
  multiple?: boolean;
  onChoose: (files: File[]) => void;
};

/** Opens the system's dialog for choosing files. */
export function FileButton({ accept, multiple, onChoose, ...button }: FileButtonProps): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <Button {...button} onClick={() => input.current?.click()} />
      <input
        ref={input}
        type="file"
        hidden
        accept={accept}
        multiple={multiple}
        onChange={({ target }) => {
          onChoose(Array.from(target.files ?? []));
          // Choosing the same file again, after it was edited, must read it again.
          target.value = '';
        }}
      />
    </>
  );
}

import { type ReactNode, useState } from 'react';
import { type Json, type JsonObject, textOf } from '#json';
import { Button, Card, Dialog, RadioCards } from '../kit';
import { Differences } from './differences';
import { mergeEdits } from './merge';

const EXCERPT_CHARS = 300;

export interface Conflict {
  /** What the edits began from. */
  base: object;
  mine: object;
  /** Absent if the definition has been deleted. */
  theirs: object | undefined;
  /** Saves this over their version. */
  save(body: JsonObject): void;
  /** Where `save` does something else first. */
  saveLabel?: string;
  dismiss(): void;
}

/** Shows two people's edits of one definition, and saves them together. */
export function ConflictDialog({ name, conflict }: { name: string; conflict: Conflict }): ReactNode {
  const { base, mine, theirs, save, saveLabel = 'Save both', dismiss } = conflict;
  const [sides, setSides] = useState(new Map<string, string>());
  const { merged, clashes } = mergeEdits(
    { base, mine, theirs: theirs ?? base },
    (path) => sides.get(path) === 'theirs',
  );
  const footer = (
    <>
      <Button onClick={dismiss}>Keep editing</Button>
      <Button
        variant="primary"
        disabled={clashes.some(({ path }) => !sides.has(path))}
        onClick={() => save(merged)}
      >
        {theirs ? saveLabel : 'Create it again'}
      </Button>
    </>
  );
  return (
    <Dialog
      open
      size="wide"
      title={`Somebody else has ${theirs ? 'changed' : 'deleted'} ${name}`}
      description="Nothing has been saved, and your edits are kept."
      footer={footer}
      onOpenChange={dismiss}
    >
      {clashes.map((clash) => (
        <RadioCards
          key={clash.path}
          label={`You both changed ${clash.path}`}
          value={sides.get(clash.path) ?? ''}
          options={[
            { value: 'theirs', label: 'Keep theirs', description: excerptOf(clash.theirs) },
            { value: 'mine', label: 'Keep yours', description: excerptOf(clash.mine) },
          ]}
          onChange={(side) => setSides(new Map(sides).set(clash.path, side))}
        />
      ))}
      <div className="columns">
        {theirs && (
          <Card title="Their changes">
            <Differences before={base} after={theirs} />
          </Card>
        )}
        <Card title="Your changes">
          <Differences before={base} after={mine} />
        </Card>
      </div>
    </Dialog>
  );
}

function excerptOf(value: Json | undefined): string {
  const text = value === undefined ? 'Removed' : textOf(value);
  return text.length > EXCERPT_CHARS ? `${text.slice(0, EXCERPT_CHARS)}…` : text;
}

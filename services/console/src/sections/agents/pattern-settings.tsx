import { type ReactNode, useId, useMemo, useState } from 'react';
import { LIMITS, type Tool, ToolPattern } from '#contracts';
import { useCan } from '../../api';
import { Editable } from '../../definitions/editable';
import { type Library, tagsOf } from '../../definitions/library';
import {
  CancelOrSubmit,
  Dialog,
  formatCount,
  formatCountOf,
  Notice,
  SelectField,
  TextField,
  useOpenCopy,
} from '../../kit';
import { toolsMatching } from './agent-edits';
import styles from './agents.module.css';
import { EntryOverrides } from './entry-overrides';

const VALID_MATCH = new RegExp(ToolPattern.properties.match.pattern!, 'u');
const MOST_LISTED = 200;
const OFFERS = [
  { value: 'true', label: 'Those that a search finds' },
  { value: 'false', label: 'All of them' },
  { value: '', label: 'All, unless another pattern searches them' },
];

interface PatternSettingsProps {
  library: Library;
  /** Left out, one is added. */
  pattern?: ToolPattern;
  onApply: (pattern: ToolPattern) => void;
  onClose: () => void;
}

export function PatternSettings({
  library,
  pattern: given,
  onApply,
  onClose,
}: PatternSettingsProps): ReactNode {
  const [pattern, setPattern] = useState<ToolPattern>(given ?? { match: '', search: true });
  useOpenCopy();
  const [wasSubmitted, setSubmitted] = useState(false);
  const patch = (fields: Partial<ToolPattern>): void => setPattern((now) => ({ ...now, ...fields }));
  const tags = useMemo(() => tagsOf(library.tools), [library.tools]);
  const suggestionsId = useId();
  const isValid = VALID_MATCH.test(pattern.match);

  function apply(): void {
    setSubmitted(true);
    if (!isValid) return;
    onApply(pattern);
    onClose();
  }

  const footer = useCan('define') && (
    <CancelOrSubmit onCancel={onClose}>{given ? 'Apply' : 'Add'}</CancelOrSubmit>
  );
  return (
    <Dialog
      open
      size="side"
      title={given ? `Pattern ${given.match}` : 'Add a pattern'}
      description="It takes in every tool that matches, also one that is made later."
      footer={footer}
      onOpenChange={onClose}
      onSubmit={apply}
    >
      <Editable>
        <TextField
          label="Match"
          mono
          list={suggestionsId}
          placeholder="github_*"
          hint="A name in which * stands for any text, or tag: and a tag."
          error={
            wasSubmitted && !isValid
              ? 'Enter a name with *, such as github_*, or a tag, such as tag:issues.'
              : undefined
          }
          value={pattern.match}
          onChange={(match) => patch({ match })}
        />
        <datalist id={suggestionsId}>
          {tags.map((tag) => (
            <option key={tag} value={`tag:${tag}`} />
          ))}
        </datalist>
        <SelectField
          label="The model gets"
          options={OFFERS}
          hint={
            pattern.search
              ? "It starts with the few that fit the user's message, and has search_tools to find more."
              : undefined
          }
          value={String(pattern.search ?? '')}
          onChange={(choice) => patch({ search: choice ? choice === 'true' : undefined })}
        />
      </Editable>
      {isValid && <Matches tools={toolsMatching(pattern, library.tools)} isSearched={pattern.search} />}
      <h3>For each of them</h3>
      <Editable>
        <EntryOverrides value={pattern} onChange={patch} />
      </Editable>
    </Dialog>
  );
}

function Matches({ tools, isSearched }: { tools: Tool[]; isSearched?: boolean }): ReactNode {
  const most = isSearched ? LIMITS.searchableTools : LIMITS.toolsPerStep;
  return (
    <div className="stack tight">
      <p role="status">
        {tools.length > 0 ? `Matches ${formatCountOf(tools.length, 'tool')}.` : 'Matches no tool yet.'}
      </p>
      {tools.length > most && (
        <Notice tone="warning">
          {isSearched
            ? `An agent can search ${formatCount(most)} tools at most.`
            : `A model can be offered ${most} tools at most. More have to be searched.`}
        </Notice>
      )}
      {tools.length > 0 && (
        <ul className={`mono ${styles.matches}`} aria-label="Matching tools" tabIndex={0}>
          {tools.slice(0, MOST_LISTED).map(({ name }) => (
            <li key={name}>{name}</li>
          ))}
          {tools.length > MOST_LISTED && (
            <li className="muted">and {formatCount(tools.length - MOST_LISTED)} more</li>
          )}
        </ul>
      )}
    </div>
  );
}

import { ArrowUp, Plus, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { JsonObject } from '#json';
import { fieldError } from '../../../api';
import { unlessEmpty } from '../../../definitions/emptiness';
import { EditJsonButton } from '../../../definitions/json-setting';
import { ApprovalOverride, ModeOverride } from '../../../definitions/override-fields';
import { Button, IconButton, JsonView, TextArea } from '../../../kit';
import styles from '../tools.module.css';
import type { RuleForm } from './import-form';

const GUARD_WRITES: RuleForm = { match: 'POST *\nPUT *\nPATCH *\nDELETE *', settings: { approval: true } };

interface RuleFieldsProps {
  rules: RuleForm[];
  /** Whether the operations have HTTP methods. */
  hasMethods: boolean;
  error: unknown;
  onChange: (rules: RuleForm[]) => void;
}

export function RuleFields({ rules, hasMethods, error, onChange }: RuleFieldsProps): ReactNode {
  function fieldsOf(rule: RuleForm, index: number): ReactNode {
    const name = `rule ${index + 1}`;
    const { approval, mode, ...others } = rule.settings;
    const change = (fields: Partial<RuleForm>): void => onChange(rules.with(index, { ...rule, ...fields }));
    const set = (fields: RuleForm['settings']): void => change({ settings: { ...rule.settings, ...fields } });
    return (
      <div key={index} className={`stack tight ${styles.rule}`} role="group" aria-label={`Rule ${index + 1}`}>
        <div className="row">
          <span className="grow strong">Rule {index + 1}</span>
          <EditJsonButton
            label={`Settings of ${name}`}
            hint='Such as {"timeout_ms": 60000, "tags": ["slow"], "inputs": {"owner": {"default": "acme"}}}.'
            value={unlessEmpty(rule.settings) as JsonObject | undefined}
            onChange={(settings = {}) => change({ settings })}
          >
            All settings
          </EditJsonButton>
          {index > 0 && (
            <IconButton
              label={`Apply ${name} earlier`}
              icon={ArrowUp}
              size="small"
              onClick={() => onChange(rules.toSpliced(index - 1, 2, rule, rules[index - 1]!))}
            />
          )}
          <IconButton
            label={`Remove ${name}`}
            icon={X}
            size="small"
            onClick={() => onChange(rules.toSpliced(index, 1))}
          />
        </div>
        <TextArea
          label="Match"
          mono
          rows={Math.min(rule.match.split('\n').length, 6)}
          placeholder={hasMethods ? 'DELETE *' : 'delete_*'}
          value={rule.match}
          error={fieldError(error, `rules[${index}]`)}
          onChange={(match) => change({ match })}
        />
        <div className="columns">
          <ApprovalOverride value={approval} onChange={(next) => set({ approval: next })} />
          <ModeOverride value={mode} canMock={false} onChange={(next) => set({ mode: next })} />
        </div>
        {unlessEmpty(others) && (
          <JsonView label={`Other settings of ${name}`} value={others} maxHeight={140} />
        )}
      </div>
    );
  }

  return (
    <div className="stack tight" role="group" aria-label="Rules">
      <div className="field-label">Rules</div>
      <p className="field-hint">
        A rule changes each tool that it matches, also one that a refresh adds. Match by id, GET /path or
        tag:name, one on each line. A later rule wins.
      </p>
      {rules.map(fieldsOf)}
      <div className="row wrap">
        <Button size="small" icon={Plus} onClick={() => onChange([...rules, { match: '', settings: {} }])}>
          Add rule
        </Button>
        {hasMethods && !rules.some(({ match }) => match === GUARD_WRITES.match) && (
          <Button size="small" variant="ghost" onClick={() => onChange([...rules, GUARD_WRITES])}>
            Require approval for every write
          </Button>
        )}
      </div>
    </div>
  );
}

import { Plus, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import { hasCode, useReach } from '../../api';
import { named, namesOf, useTool } from '../../definitions/library';
import { ToolPicker } from '../../definitions/tool-picker';
import { Badge, Button, IconButton, Segmented, SelectField, sentenceOf } from '../../kit';
import { toolLink } from '../tools/links';
import type { Definitions, Partner } from './partner';
import { isReal } from './scripted-notice';

const KINDS = [
  { value: 'agent', label: 'An agent' },
  { value: 'model', label: 'A model with tools' },
] as const;

interface FieldsProps {
  partner: Partner;
  definitions: Definitions;
  onChange: (change: Partial<Partner>) => void;
}

export function PartnerFields(props: FieldsProps): ReactNode {
  const { partner, onChange } = props;
  return (
    <>
      {useReach().wholeTenant && (
        <Segmented
          label="Talk to"
          value={partner.kind}
          options={KINDS}
          onChange={(kind) => onChange({ kind })}
        />
      )}
      {partner.kind === 'agent' ? <AgentFields {...props} /> : <ModelFields {...props} />}
    </>
  );
}

function AgentFields({ partner, definitions: { agents, drafts }, onChange }: FieldsProps): ReactNode {
  const [serving, draft] = [named(agents, partner.agent), named(drafts, partner.agent)];
  const versions = [...new Set([draft?.version, partner.version])].filter((version) => version !== undefined);
  return (
    <>
      <SelectField
        label="Agent"
        placeholder="No agents yet"
        hint={(serving ?? draft)?.description}
        value={partner.agent}
        options={[...new Set(namesOf([...agents, ...drafts]))]}
        onChange={(agent) => onChange({ agent, version: undefined })}
      />
      {versions.length > 0 && (
        <SelectField
          label="Version"
          value={String(partner.version ?? '')}
          options={[
            ...(serving ? [{ value: '', label: `The serving one (${serving.version})` }] : []),
            ...versions.map((version) => ({
              value: String(version),
              label: `${version === draft?.version ? 'Draft' : 'Version'} ${version}`,
            })),
          ]}
          onChange={(version) => onChange({ version: Number(version) || undefined })}
        />
      )}
    </>
  );
}

function ModelFields({ partner, definitions: { models }, onChange }: FieldsProps): ReactNode {
  const [isAdding, setAdding] = useState(false);
  return (
    <>
      <SelectField
        label="Model"
        placeholder="Choose a model"
        value={partner.model}
        options={models.map((model) => ({
          value: model.name,
          label: isReal(model) ? model.name : `${model.name} (scripted)`,
        }))}
        onChange={(model) => onChange({ model })}
      />
      {partner.tools.map((name) => (
        <ChosenTool
          key={name}
          name={name}
          onRemove={() => onChange({ tools: partner.tools.filter((other) => other !== name) })}
        />
      ))}
      <div>
        <Button size="small" icon={Plus} onClick={() => setAdding(true)}>
          Add tool
        </Button>
      </div>
      {isAdding && (
        <ToolPicker
          title="Add a tool"
          taken={partner.tools}
          onPick={(tool) => onChange({ tools: [...partner.tools, tool] })}
          onClose={() => setAdding(false)}
        />
      )}
    </>
  );
}

function ChosenTool({ name, onRemove }: { name: string; onRemove: () => void }): ReactNode {
  const { data: tool, error } = useTool(name);
  return (
    <div className="row">
      <Link className="grow truncate" to={toolLink(name)}>
        {name}
      </Link>
      {hasCode(error, 'not_found') && <Badge tone="danger">Not found</Badge>}
      {tool?.mode && tool.mode !== 'live' && <Badge tone="warning">{sentenceOf(tool.mode)}</Badge>}
      <IconButton label={`Remove ${name}`} icon={X} size="small" onClick={onRemove} />
    </div>
  );
}

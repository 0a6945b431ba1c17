import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useReach } from '../../api';
import { Badge, IconButton, Segmented, SelectField, sentenceOf } from '../../kit';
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
  const { partner, definitions, onChange } = props;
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
      {partner.kind === 'agent' ? (
        <SelectField
          label="Agent"
          placeholder="No agents yet"
          hint={definitions.agents.find(({ name }) => name === partner.agent)?.description}
          value={partner.agent}
          options={definitions.agents.map(({ name }) => name)}
          onChange={(agent) => onChange({ agent })}
        />
      ) : (
        <ModelFields {...props} />
      )}
    </>
  );
}

function ModelFields({ partner, definitions: { models, tools }, onChange }: FieldsProps): ReactNode {
  const others = tools.map(({ name }) => name).filter((name) => !partner.tools.includes(name));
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
      <SelectField
        label="Tools"
        placeholder={others.length > 0 ? 'Add a tool' : 'No more tools'}
        value=""
        options={others}
        onChange={(tool) => onChange({ tools: [...partner.tools, tool] })}
      />
      {partner.tools.map((name) => {
        const tool = tools.find((each) => each.name === name);
        return (
          <div key={name} className="row">
            <Link className="grow truncate" to={toolLink(name)}>
              {name}
            </Link>
            {!tool && <Badge tone="danger">Not found</Badge>}
            {tool?.mode && tool.mode !== 'live' && <Badge tone="warning">{sentenceOf(tool.mode)}</Badge>}
            <IconButton
              label={`Remove ${name}`}
              icon={X}
              size="small"
              onClick={() => onChange({ tools: partner.tools.filter((other) => other !== name) })}
            />
          </div>
        );
      })}
    </>
  );
}

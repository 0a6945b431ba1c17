import { type ComponentProps, type ReactNode, useState } from 'react';
import { REDACTED } from '#contracts';
import { CredentialField } from '../../definitions/credential-field';
import type { Editing } from '../../definitions/editing';
import { unlessEmpty } from '../../definitions/emptiness';
import { JsonSetting } from '../../definitions/json-setting';
import { Card, type Option, RadioCards, SelectField, TextField } from '../../kit';
import { Disclosure } from '../tools/disclosure';
import { type ConnectorBody, isPerUser, type Service, serviceOf, SERVICES, withService } from './services';

const SERVICE_OPTIONS = Object.entries(SERVICES).map(([value, { label }]) => ({
  value,
  label,
})) as Option<Service>[];

const GRANTS: Option<NonNullable<ConnectorBody['grant']>>[] = [
  {
    value: 'authorization_code',
    label: 'Each user',
    description: 'Each consents, and has a token of their own.',
  },
  {
    value: 'client_credentials',
    label: 'Your app',
    description: 'Client credentials: one token for all calls.',
  },
];

const CLIENT_AUTHS: Option<NonNullable<ConnectorBody['client_auth']> | ''>[] = [
  { value: '', label: 'Default' },
  { value: 'post', label: 'In the body' },
  { value: 'basic', label: 'As basic auth' },
];

type TextName = 'issuer' | 'resource' | 'client_id' | Extract<keyof ConnectorBody, `${string}_url`>;

interface FieldsProps {
  editing: Editing<ConnectorBody>;
}

export function ConnectorFields({ editing }: FieldsProps): ReactNode {
  const { value: body, set } = editing.draft;
  const service = serviceOf(body);
  return (
    <>
      <Card title="Signing in">
        <SelectField
          label="Service"
          options={SERVICE_OPTIONS}
          hint={SERVICES[service].hint}
          value={service}
          error={editing.errorOf('preset')}
          onChange={(chosen) => set(withService(body, chosen))}
        />
        {service !== 'key' && <OAuthFields key={service} editing={editing} />}
      </Card>
      {isPerUser(body) && (
        <Card
          title="Confirm who connected"
          description="A link to connect can be passed on. Whoever opens it gives their own account to the user for whom it was made."
        >
          <BodyText
            editing={editing}
            name="return_url"
            label="Return URL"
            optional
            placeholder="https://app.example.com/connected"
            hint="Set it before real users connect. They then land on this page of yours, and the connection counts only once your server has confirmed it for the user who is signed in there."
          />
        </Card>
      )}
    </>
  );
}

function OAuthFields({ editing }: FieldsProps): ReactNode {
  const { value: body, patch } = editing.draft;
  const service = serviceOf(body);
  const urls = (
    <>
      {isPerUser(body) && (
        <BodyText
          editing={editing}
          name="authorization_url"
          label="Authorization URL"
          optional={service !== 'urls'}
        />
      )}
      <BodyText editing={editing} name="token_url" label="Token URL" optional={service !== 'urls'} />
    </>
  );
  const rare: (keyof ConnectorBody)[] = ['revocation_url', 'client_auth', 'authorization_params'];
  if (service !== 'urls') rare.push('authorization_url', 'token_url');

  function chooseGrant(grant: ConnectorBody['grant']): void {
    if (grant === 'authorization_code') return patch({ grant: undefined });
    patch({ grant, authorization_url: undefined, authorization_params: undefined, return_url: undefined });
  }

  return (
    <>
      {service === 'issuer' && (
        <BodyText editing={editing} name="issuer" label="Issuer" placeholder="https://login.example.com" />
      )}
      {service === 'resource' && (
        <BodyText
          editing={editing}
          name="resource"
          label="URL of the server"
          placeholder="https://example.com/mcp"
        />
      )}
      <RadioCards
        label="Acts as"
        options={GRANTS}
        value={body.grant ?? 'authorization_code'}
        error={editing.errorOf('grant')}
        onChange={chooseGrant}
      />
      {service === 'urls' && urls}
      <div className="columns">
        <BodyText
          editing={editing}
          name="client_id"
          label="Client ID"
          optional={service === 'resource'}
          hint={service === 'resource' && 'Only if the server does not let clients register.'}
        />
        <ClientSecret editing={editing} />
      </div>
      <ScopesField editing={editing} />
      <Disclosure title="More settings" reveal={rare.some((name) => body[name] ?? editing.errorOf(name))}>
        {service !== 'urls' && urls}
        <BodyText
          editing={editing}
          name="revocation_url"
          label="Revocation URL"
          optional
          hint="Told when a connection is revoked."
        />
        <SelectField
          label="Send the secret"
          options={CLIENT_AUTHS}
          value={body.client_auth ?? ''}
          error={editing.errorOf('client_auth')}
          onChange={(chosen) => patch({ client_auth: chosen || undefined })}
        />
        {isPerUser(body) && (
          <JsonSetting
            label="Parameters for the consent page"
            hint='Texts that are added to its URL, such as {"prompt": "consent"}.'
            value={body.authorization_params}
            onChange={(params) =>
              patch({ authorization_params: params as ConnectorBody['authorization_params'] })
            }
          />
        )}
      </Disclosure>
    </>
  );
}

function BodyText({
  editing,
  name,
  ...look
}: FieldsProps & { name: TextName } & Omit<
    ComponentProps<typeof TextField>,
    'value' | 'onChange'
  >): ReactNode {
  // Without one of these, the connector would be of another kind.
  const blank = name === 'issuer' || name === 'resource' ? '' : undefined;
  return (
    <TextField
      mono
      {...look}
      value={editing.draft.value[name] ?? ''}
      error={editing.errorOf(name)}
      onChange={(text) => editing.draft.patch({ [name]: text.trim() || blank })}
    />
  );
}

function ClientSecret({ editing: { draft, errorOf } }: FieldsProps): ReactNode {
  const { client_secret = '', preset } = draft.value;
  const saved = draft.readBase();
  return (
    <CredentialField
      label="Client secret"
      optional={!preset && isPerUser(draft.value)}
      hint="Once saved, it is encrypted and never shown again. {secrets.NAME} works too."
      // One service's secret must not be sent to another.
      isStored={saved.client_secret === REDACTED && serviceOf(saved) === serviceOf(draft.value)}
      value={client_secret}
      error={errorOf('client_secret')}
      onChange={(text) => draft.patch({ client_secret: unlessEmpty(text.trim()) })}
    />
  );
}

function ScopesField({ editing }: FieldsProps): ReactNode {
  const { value: body, patch } = editing.draft;
  const [typed, setTyped] = useState('');
  const scopesIn = (text: string): string[] => text.split(/\s+/).filter(Boolean);
  const text = body.scopes?.join(' ') ?? '';
  return (
    <TextField
      label="Scopes"
      optional
      mono
      placeholder={SERVICES[serviceOf(body)].exampleScopes}
      hint="Separated by spaces."
      // What was typed keeps its spaces for as long as it means the value.
      value={scopesIn(typed).join(' ') === text ? typed : text}
      error={editing.errorOf('scopes')}
      onChange={(next) => {
        setTyped(next);
        patch({ scopes: unlessEmpty(scopesIn(next)) });
      }}
    />
  );
}

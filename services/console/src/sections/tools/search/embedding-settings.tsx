import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import type { ToolSearchSettings } from '#contracts';
import { api, useAction, useCan, useGet } from '../../../api';
import { namesOf, useModels } from '../../../definitions/library';
import {
  Button,
  Card,
  ErrorNotice,
  formatCount,
  formatCountOf,
  Loaded,
  Notice,
  SelectField,
} from '../../../kit';

const ADDRESS = '/v1/tool-search/settings';

export function EmbeddingSettings(): ReactNode {
  const settings = useGet<ToolSearchSettings>(ADDRESS);
  return (
    <Card title="Ranking" description="Words are always compared. An embedding model also compares meanings.">
      <Loaded query={settings}>
        {({ embedding_model, embeddings }) => (
          <>
            <ModelChoice saved={embedding_model ?? ''} />
            {embedding_model && embeddings && <Progress {...embeddings} />}
          </>
        )}
      </Loaded>
    </Card>
  );
}

function ModelChoice({ saved }: { saved: string }): ReactNode {
  const models = useModels().data ?? [];
  const canDefine = useCan('define');
  const [chosen, setChosen] = useState<string>();
  const saving = useAction((name: string) => api.put(ADDRESS, { embedding_model: name || null }), {
    refresh: ['/v1/tool-search'],
    inlineError: true,
    done: 'Ranking saved',
    onSuccess: () => setChosen(undefined),
  });
  return (
    <>
      <SelectField
        label="Embedding model"
        disabled={!canDefine}
        hint={
          <>
            One of your <Link to="/settings/models">models</Link> whose server answers at /embeddings. It is
            sent each tool's text once, and each query.
          </>
        }
        options={[{ value: '', label: 'None' }, ...namesOf(models)]}
        value={chosen ?? saved}
        onChange={(name) => {
          saving.reset();
          setChosen(name);
        }}
      />
      <ErrorNotice error={saving.error} />
      {chosen !== undefined && chosen !== saved && (
        <div>
          <Button variant="primary" busy={saving.isPending} onClick={() => saving.mutate(chosen)}>
            Save
          </Button>
        </div>
      )}
    </>
  );
}

function Progress({ done, pending, error }: NonNullable<ToolSearchSettings['embeddings']>): ReactNode {
  return (
    <div className="stack tight">
      <p role="status">
        Embedded {formatCount(done)} of {formatCountOf(done + pending, 'tool')}.
      </p>
      {pending > 0 && <progress aria-label="Tools embedded" value={done} max={done + pending} />}
      {error && (
        <Notice tone="warning">
          <strong>The model fails, so searches go by words meanwhile.</strong> {error}
        </Notice>
      )}
    </div>
  );
}

import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import type { Plugin } from '#contracts';
import { useCan, useGet } from '../../api';
import { useTools } from '../../definitions/library';
import { InstallDialog, titleOf } from '../../definitions/install-dialog';
import { Badge, Button, Card, Loaded } from '../../kit';
import { toolLink } from './links';
import styles from './tools.module.css';

export function Catalogue(): ReactNode {
  const catalogue = useGet<{ data: Plugin[] }>('/v1/catalog');
  const { data: tools = [] } = useTools();
  const canDefine = useCan('define');
  const [chosen, setChosen] = useState<Plugin>();
  const close = (): void => setChosen(undefined);

  function cardOf(plugin: Plugin): ReactNode {
    const installed = plugin.tools.map(({ name }) =>
      tools.find(({ target }) => target?.type === 'builtin' && target.name === name),
    );
    const isInstalled = installed.every(Boolean);
    const verb = isInstalled ? 'Reinstall' : 'Install';
    const actions = (
      <>
        {isInstalled && <Badge tone="success">Installed</Badge>}
        {canDefine && (
          <Button size="small" aria-label={`${verb} ${titleOf(plugin)}`} onClick={() => setChosen(plugin)}>
            {verb}
          </Button>
        )}
      </>
    );
    return (
      <Card key={plugin.name} title={titleOf(plugin)} actions={actions}>
        <p className="muted">{plugin.description}</p>
        <div className="row wrap mono">
          {plugin.tools.map(({ name }, index) => {
            const own = installed[index];
            return own ? (
              <Link key={name} className={styles.installed} to={toolLink(own.name)}>
                {own.name}
              </Link>
            ) : (
              <Badge key={name}>{name}</Badge>
            );
          })}
        </div>
      </Card>
    );
  }

  return (
    <>
      <p className="muted">Ready tools. They do not count against your plan's custom tools.</p>
      <Loaded query={catalogue}>
        {({ data }) => <div className={styles.plugins}>{data.map(cardOf)}</div>}
      </Loaded>
      {chosen && <InstallDialog plugin={chosen} submitLabel="Install" onInstalled={close} onClose={close} />}
    </>
  );
}

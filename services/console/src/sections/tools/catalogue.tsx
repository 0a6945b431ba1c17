import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import type { InstalledPlugin, Plugin } from '#contracts';
import { useCan, useGet } from '../../api';
import { InstallDialog, titleOf } from '../../definitions/install-dialog';
import { Badge, Button, Card, Loaded } from '../../kit';
import { toolLink } from './links';
import styles from './tools.module.css';

interface Choice {
  plugin: Plugin;
  installation?: InstalledPlugin;
}

export function Catalogue(): ReactNode {
  const catalogue = useGet<{ data: Plugin[] }>('/v1/catalog');
  const canDefine = useCan('define');
  const [chosen, setChosen] = useState<Choice>();
  const close = (): void => setChosen(undefined);

  function cardOf(plugin: Plugin): ReactNode {
    const [first, ...copies] = plugin.installed;
    const verb = first ? 'Reinstall' : 'Install';
    const actions = (
      <>
        {first && <Badge tone="success">Installed</Badge>}
        {canDefine && (
          <Button
            size="small"
            aria-label={`${verb} ${titleOf(plugin)}`}
            onClick={() => setChosen({ plugin, installation: first })}
          >
            {verb}
          </Button>
        )}
      </>
    );
    return (
      <Card key={plugin.name} title={titleOf(plugin)} actions={actions}>
        <p className="muted">{plugin.description}</p>
        <div className="row wrap">
          <ToolNames plugin={plugin} installation={first} />
        </div>
        {copies.map((installation) => (
          <div key={installation.tool_prefix} className="row wrap">
            <ToolNames plugin={plugin} installation={installation} />
            {canDefine && (
              <Button
                size="small"
                aria-label={`Reinstall ${titleOf(plugin)} with the prefix ${installation.tool_prefix}`}
                onClick={() => setChosen({ plugin, installation })}
              >
                Reinstall
              </Button>
            )}
          </div>
        ))}
      </Card>
    );
  }

  return (
    <>
      <p className="muted">Ready tools. They do not count against your plan's custom tools.</p>
      <Loaded query={catalogue}>
        {({ data }) => <div className={styles.plugins}>{data.map(cardOf)}</div>}
      </Loaded>
      {chosen && <InstallDialog {...chosen} submitLabel="Install" onInstalled={close} onClose={close} />}
    </>
  );
}

function ToolNames({ plugin, installation }: Choice): ReactNode {
  return plugin.tools.map(({ name }) => {
    const own = (installation?.tool_prefix ?? '') + name;
    return installation?.tools.includes(own) ? (
      <Link key={name} className={`mono ${styles.installed}`} to={toolLink(own)}>
        {own}
      </Link>
    ) : (
      <span key={name} className="mono">
        <Badge>{own}</Badge>
      </span>
    );
  });
}

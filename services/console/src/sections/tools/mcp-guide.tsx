import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import type { Agent } from '#contracts';
import { path, useAll } from '../../api';
import { Card, CodeBlock, JsonView, SelectField } from '../../kit';
import styles from './tools.module.css';

export function McpGuide(): ReactNode {
  const [agent, setAgent] = useState('');
  const agents = useAll<Agent>('/v1/agents').data?.filter(({ workflow }) => !workflow) ?? [];
  const url = location.origin + (agent ? path`/mcp?agent=${agent}` : '/mcp');
  const bridge = [
    `export TOOLBUS_URL=${location.origin}`,
    'export TOOLBUS_API_KEY=YOUR_KEY',
    'toolbus bridge --prefix fs_ --approval tag:destructive -- \\',
    '  npx -y @modelcontextprotocol/server-filesystem ~/notes',
  ];
  return (
    <div className={styles.halves}>
      <Card
        title="Use your tools from an MCP client"
        description="Each call is checked, approved, traced and counted as any other."
      >
        <SelectField
          label="Offer"
          hint="An agent gives its general tools, with its overrides and its search."
          options={[
            { value: '', label: 'All tools' },
            ...agents.map(({ name }) => ({ value: name, label: `The tools of ${name}` })),
          ]}
          value={agent}
          onChange={setAgent}
        />
        <CodeBlock label="MCP address" text={url} />
        <JsonView
          label="Settings for a client"
          value={{
            mcpServers: { toolbus: { type: 'http', url, headers: { Authorization: 'Bearer YOUR_KEY' } } },
          }}
        />
        <p className="field-hint">
          The <Link to="/settings/keys">key</Link> needs the run scope.
        </p>
      </Card>
      <Card
        title="Use an MCP server's tools here"
        description="A server that speaks only stdio runs on your own machine, behind the bridge."
      >
        <CodeBlock label="Command for the bridge" text={bridge.join('\n')} />
        <p className="field-hint">
          It saves the server's tools, and serves their calls for as long as it runs. The key needs the define
          and run scopes.
        </p>
        <p>
          A server that has a URL needs no bridge: <Link to="/tools?tab=imports">import it</Link>.
        </p>
      </Card>
    </div>
  );
}

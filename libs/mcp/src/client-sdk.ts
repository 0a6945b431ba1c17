type ClientSdk = typeof import('@modelcontextprotocol/client');

/** Loaded at first use, since it takes a fifth of a second and many processes never reach an MCP server. */
export function mcpClientSdk(): ClientSdk {
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  return require('@modelcontextprotocol/client') as ClientSdk;
}

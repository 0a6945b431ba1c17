import { Injectable } from '@nestjs/common';
import type { ServerMetadata } from 'openid-client';
import { Egress } from '#egress';
import { mcpClientSdk } from '#mcp';
import { MetadataCache } from './metadata-cache';
import { OAuthError } from './oauth-error';
import { askService, type Fields, fieldsOf, textIn, textsIn } from './service-requests';

const RESOURCE_METADATA = '/.well-known/oauth-protected-resource';

/** What an MCP server says of how to get its tokens. */
export interface ProtectedResource {
  resource: string;
  issuer: string;
  scopes?: string[];
}

/** Reads the metadata of authorization servers (OpenID Connect, RFC 8414) and of MCP servers (RFC 9728). */
@Injectable()
export class Discovery {
  private readonly servers = new MetadataCache((issuer) => this.readServer(issuer));
  private readonly resources = new MetadataCache((resource) => this.readResource(resource));

  constructor(private readonly egress: Egress) {}

  server(tenantId: string, issuer: string): Promise<ServerMetadata> {
    return this.servers.get(tenantId, issuer);
  }

  resource(tenantId: string, url: string): Promise<ProtectedResource> {
    return this.resources.get(tenantId, url);
  }

  private async readServer(issuer: string): Promise<ServerMetadata> {
    const urls = mcpClientSdk()
      .buildDiscoveryUrls(issuer)
      .map(({ url }) => url.href);
    const metadata = await this.firstDocument(urls, 'token_endpoint');
    const { host } = new URL(issuer);
    if (!metadata) throw new OAuthError(`${host} has no OpenID Connect or OAuth metadata for this issuer`);
    if (!isSameIssuer(issuer, textIn(metadata.issuer) ?? ''))
      throw new OAuthError(`The metadata at ${host} is that of another issuer`);
    return {
      issuer: metadata.issuer as string,
      authorization_endpoint: textIn(metadata.authorization_endpoint),
      token_endpoint: textIn(metadata.token_endpoint),
      revocation_endpoint: textIn(metadata.revocation_endpoint),
      registration_endpoint: textIn(metadata.registration_endpoint),
      scopes_supported: textsIn(metadata.scopes_supported),
      grant_types_supported: textsIn(metadata.grant_types_supported),
      token_endpoint_auth_methods_supported: textsIn(metadata.token_endpoint_auth_methods_supported),
      authorization_response_iss_parameter_supported:
        metadata.authorization_response_iss_parameter_supported === true,
    };
  }

  private async readResource(url: string): Promise<ProtectedResource> {
    const { origin, pathname, host } = new URL(url);
    const challenge = await this.challengeOf(url);
    const wellKnown = [origin + RESOURCE_METADATA + pathname.replace(/\/$/, ''), origin + RESOURCE_METADATA];
    const urls = challenge.resourceMetadataUrl ? [challenge.resourceMetadataUrl.href] : wellKnown;
    const metadata = await this.firstDocument(urls, 'resource');
    const challenged = challenge.scope?.split(' ');
    // Before MCP's revision of June 2025, a server was its own issuer.
    if (!metadata) return { resource: url, issuer: origin, scopes: challenged };

    const resource = metadata.resource as string;
    if (
      !URL.canParse(resource) ||
      !mcpClientSdk().checkResourceAllowed({ requestedResource: url, configuredResource: resource })
    )
      throw new OAuthError(`The metadata at ${host} is that of another resource`);
    const issuer = textsIn(metadata.authorization_servers)?.find((each) => URL.canParse(each));
    if (!issuer) throw new OAuthError(`The metadata at ${host} names no authorization server`);
    return { resource, issuer, scopes: challenged ?? textsIn(metadata.scopes_supported) };
  }

  /** What the server answers to a request without a token. */
  private async challengeOf(url: string): Promise<{ resourceMetadataUrl?: URL; scope?: string }> {
    const { headers } = await askService(this.egress, {
      url,
      method: 'POST',
      headers: { accept: 'application/json, text/event-stream', 'content-type': 'application/json' },
      body: JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'ping' }),
    });
    const challenge = { 'www-authenticate': headers['www-authenticate'] ?? '' };
    return mcpClientSdk().extractWWWAuthenticateParams(new Response(null, { headers: challenge }));
  }

  /** Gives nothing only if every URL says that it has no such document. */
  private async firstDocument(urls: string[], requiredField: string): Promise<Fields | undefined> {
    let outage: OAuthError | undefined;
    for (const url of new Set(urls)) {
      const reply = await askService(this.egress, {
        url,
        method: 'GET',
        headers: { accept: 'application/json' },
      });
      const fields = reply.status === 200 ? fieldsOf(reply) : {};
      if (textIn(fields[requiredField])) return fields;
      if (reply.status >= 500 || reply.status === 429)
        outage = new OAuthError(`${new URL(url).host} answered ${reply.status} when asked for its metadata`);
    }
    if (outage) throw outage;
    return undefined;
  }
}

/** Microsoft's metadata for `common`, or for a directory's domain, names an issuer with another path. */
function isSameIssuer(wanted: string, named: string): boolean {
  const microsoft = 'https://login.microsoftonline.com/';
  if (wanted.startsWith(microsoft)) return named.startsWith(microsoft);
  const [a, b] = [wanted, named].map((url) => URL.parse(url)?.href.replace(/\/$/, ''));
  return a === b;
}

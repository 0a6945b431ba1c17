import { Injectable } from '@nestjs/common';
import { bearerOf, invalidField, LIMITS, ToolbusError } from '#contracts';
import { Egress, type EgressOutcome } from '#egress';
import { type Json, jsonEquals, type JsonObject, mapValues, objectOf, stringifyJson, textOf } from '#json';
import { type Ask, askMcpServer } from '#mcp';
import {
  connectionNamesIn,
  fillStrictText,
  InsertBudget,
  MissingVariable,
  redactor,
  secretNamesIn,
} from '#placeholders';
import { Lifecycle } from '#runtime';
import { ConnectionTokens } from '../../connections/connection-tokens';
import { checkCredentialsExist, credentialsUsedIn } from '../../definitions/uses';
import { Vault } from '../../secrets/vault';
import { Transactions } from '../../storage/transactions';
import type { Source } from '../converting/source';
import { documentText } from './document-text';
import { type Tokens, tokensForReading } from './source-tokens';

const READ_MS = 60_000;
const MAX_PAGES = 200;
const MAX_FAULT_CHARS = 500;
const REDACTION_NOTE =
  'The source holds a credential that it was read with, which is replaced by [redacted].';

/** Whose secrets, and whose connections, a source is read with. */
interface Reader {
  tenant_id: string;
  user: string | undefined;
}

interface Endpoint {
  url: string;
  headers: Record<string, string>;
}

/** The text, or why there is none. Either may still hold a credential. */
type Reading = { text: string } | { fault: string; status?: number };

interface SourceText {
  text: string;
  /** What was changed in it. */
  notes: string[];
}

/** Gets the text of a document, or of an MCP server's list of tools. */
@Injectable()
export class SourceReader {
  constructor(
    private readonly egress: Egress,
    private readonly lifecycle: Lifecycle,
    private readonly transactions: Transactions,
    private readonly vault: Vault,
    private readonly tokens: ConnectionTokens,
  ) {}

  async read(reader: Reader, { type, settings }: Source, document: Json | undefined): Promise<SourceText> {
    if (type === 'mcp') {
      if (document !== undefined)
        throw invalidField('document', 'is only for an OpenAPI import; leave it out');
      const { url, api_key } = settings;
      const headers = { ...(api_key && { authorization: api_key }), ...settings.headers };
      const field = api_key ? 'api_key' : 'headers';
      return this.withCredentials(reader, { url, headers }, field, (server) => {
        // The scheme is added once the key is filled in, since a secret may hold it already.
        const key = api_key && server.headers.authorization;
        return this.listTools(
          key ? { ...server, headers: { ...server.headers, authorization: bearerOf(key) } } : server,
        );
      });
    }
    if (document !== undefined) return { text: textOf(document), notes: [] };
    const { url, document_headers: headers = {} } = settings;
    if (url === undefined) throw invalidField('document', 'is required, as the import has no url');
    return this.withCredentials(reader, { url, headers }, 'document_headers', (at) => this.download(at));
  }

  private async download(endpoint: Endpoint): Promise<Reading> {
    const limits = { timeoutMs: READ_MS, maxBytes: LIMITS.importBytes, signal: this.lifecycle.stopping };
    const outcome = await this.egress.sendForBytes({ ...endpoint, method: 'GET', ...limits });
    if (outcome.type === 'failure' || outcome.status !== 200) return faultOf(outcome);
    if (outcome.truncated) throw tooLarge('The document');
    return { text: documentText(outcome.bytes) };
  }

  private async listTools(endpoint: Endpoint): Promise<Reading> {
    const server = { ...endpoint, egress: this.egress, timeoutMs: READ_MS, signal: this.lifecycle.stopping };
    const outcome = await askMcpServer(server, listAllPages);
    if (outcome.type === 'http') return faultOf(outcome.exchange);
    if (outcome.type === 'error') return { fault: `The server answered ${stringifyJson(outcome.error)}` };
    if (outcome.type === 'changed') return { fault: 'The server has changed its version of MCP' };
    if (outcome.result.incomplete) throw tooLarge("The server's list of tools");
    return { text: stringifyJson(outcome.result.tools) };
  }

  /** Fills the template, reads, and takes the credentials out of the result. `field` is where its headers came from. */
  private async withCredentials(
    reader: Reader,
    { url, headers }: Endpoint,
    field: string,
    read: (endpoint: Endpoint) => Promise<Reading>,
  ): Promise<SourceText> {
    const secrets = await this.transactions.read(reader.tenant_id, async (rows) => {
      const uses = [...credentialsUsedIn(url, 'url'), ...credentialsUsedIn(headers, field)];
      await checkCredentialsExist(rows, uses);
      return this.vault.read(rows, secretNamesIn([url, headers]));
    });
    const readWith = (connections: Tokens): Promise<Reading> => {
      const scope = { secrets: objectOf(secrets), connections, vars: {}, system: {}, input: {} };
      const budget = new InsertBudget();
      return read({
        url: fill(url, scope, budget, 'url', encodeInUrl),
        headers: mapValues(headers, (value) =>
          fill(value as string, scope, budget, field),
        ) as Endpoint['headers'],
      });
    };

    const wanted = { ...reader, names: connectionNamesIn([url, headers]) };
    const first = await tokensForReading(this.tokens, wanted);
    let tokens = first;
    let reading = await readWith(first);
    if ('fault' in reading && reading.status === 401) {
      tokens = await tokensForReading(this.tokens, { ...wanted, rejected: first });
      if (!jsonEquals(tokens, first)) reading = await readWith(tokens);
    }
    const redact = redactor([...secrets.values(), ...Object.values(first), ...Object.values(tokens)]);
    if ('fault' in reading)
      throw invalidField('url', `cannot be read. ${redact.text(reading.fault).slice(0, MAX_FAULT_CHARS)}.`);
    const text = redact.text(reading.text);
    return { text, notes: text === reading.text ? [] : [REDACTION_NOTE] };
  }
}

/** A secret may be a whole URL, but a token is only ever one value in it. */
function encodeInUrl(text: string, path: string): string {
  return path.startsWith('connections.') ? encodeURIComponent(text.toWellFormed()) : text;
}

function fill(
  template: string,
  scope: JsonObject,
  budget: InsertBudget,
  field: string,
  encode?: typeof encodeInUrl,
): string {
  try {
    return fillStrictText(template, scope, encode, budget).trim();
  } catch (error) {
    if (!(error instanceof MissingVariable)) throw error;
    throw invalidField(
      field,
      `cannot use {${error.path}}: only secrets and connections are known when the source is read`,
    );
  }
}

async function listAllPages(ask: Ask): Promise<JsonObject> {
  const pages: Json[] = [];
  let params: JsonObject = {};
  for (let size = 0; pages.length < MAX_PAGES && size <= LIMITS.importBytes;) {
    const { tools = [], nextCursor } = await ask('tools/list', params);
    pages.push(tools);
    if (!nextCursor) return { tools: pages.flat() };
    size += stringifyJson(tools).length;
    params = { cursor: nextCursor };
  }
  return { incomplete: true };
}

function faultOf(outcome: EgressOutcome<object>): Reading {
  if (outcome.type === 'failure') return { fault: outcome.message };
  return { fault: `The server answered ${outcome.status}`, status: outcome.status };
}

function tooLarge(what: string): ToolbusError {
  return new ToolbusError(
    'too_large',
    `${what} is too long: an import reads at most ${LIMITS.importBytes} bytes, in ${MAX_PAGES} pages.`,
  );
}

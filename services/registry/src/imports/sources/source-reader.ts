import { Injectable } from '@nestjs/common';
import { invalidField, LIMITS, type McpSettings, ToolbusError } from '#contracts';
import { Egress, type EgressOutcome } from '#egress';
import { type Json, type JsonObject, mapValues, objectOf, stringifyJson, textOf } from '#json';
import { type Ask, askMcpServer } from '#mcp';
import { fillStrictText, InsertBudget, MissingVariable, redactor, secretNamesIn } from '#placeholders';
import { Lifecycle } from '#runtime';
import { checkCredentialsExist, credentialsUsedIn } from '../../definitions/uses';
import { Vault } from '../../secrets/vault';
import { Transactions } from '../../storage/transactions';
import type { Source } from '../converting/source';

const READ_MS = 60_000;
const MAX_PAGES = 200;

interface Access {
  url: string;
  headers: Record<string, string>;
  redact(text: string): string;
}

/** Gets the text of a document, or of an MCP server's list of tools. */
@Injectable()
export class SourceReader {
  constructor(
    private readonly egress: Egress,
    private readonly lifecycle: Lifecycle,
    private readonly transactions: Transactions,
    private readonly vault: Vault,
  ) {}

  async read(tenantId: string, { type, settings }: Source, document: Json | undefined): Promise<string> {
    if (type === 'mcp') {
      if (document !== undefined)
        throw invalidField('document', 'is only for an OpenAPI import; leave it out');
      return this.listTools(tenantId, settings);
    }
    if (document !== undefined) return textOf(document);
    if (settings.url === undefined) throw invalidField('document', 'is required, as the import has no url');
    const { url, headers, redact } = await this.access(
      tenantId,
      settings.url,
      settings.document_headers,
      'document_headers',
    );
    const limits = { timeoutMs: READ_MS, maxBytes: LIMITS.importBytes, signal: this.lifecycle.stopping };
    const outcome = await this.egress.send({ url, method: 'GET', headers, ...limits });
    if (outcome.type === 'failure' || outcome.status !== 200) throw unreadable(redact(explain(outcome)));
    if (outcome.truncated) throw tooLarge('The document');
    return redact(outcome.text);
  }

  private async listTools(tenantId: string, settings: McpSettings): Promise<string> {
    const { api_key } = settings;
    const given = { ...(api_key && { authorization: `Bearer ${api_key}` }), ...settings.headers };
    const { redact, ...access } = await this.access(
      tenantId,
      settings.url,
      given,
      api_key ? 'api_key' : 'headers',
    );
    const server = { ...access, egress: this.egress, timeoutMs: READ_MS, signal: this.lifecycle.stopping };
    const outcome = await askMcpServer(server, listAllPages);
    if (outcome.type === 'http') throw unreadable(redact(explain(outcome.exchange)));
    if (outcome.type === 'error')
      throw unreadable(redact(`The server answered ${stringifyJson(outcome.error)}`).slice(0, 500));
    if (outcome.result.incomplete) throw tooLarge("The server's list of tools");
    return redact(stringifyJson(outcome.result.tools));
  }

  private async access(
    tenantId: string,
    url: string,
    headers: Record<string, string> = {},
    field: string,
  ): Promise<Access> {
    const values = await this.transactions.read(tenantId, async (rows) => {
      await checkCredentialsExist(rows, [
        ...credentialsUsedIn(url, 'url'),
        ...credentialsUsedIn(headers, field),
      ]);
      return this.vault.read(rows, secretNamesIn([url, headers]));
    });
    const scope = { secrets: objectOf(values), vars: {}, system: {}, input: {} };
    const budget = new InsertBudget();
    return {
      url: fill(url, scope, budget, 'url'),
      headers: mapValues(headers, (value) => fill(value as string, scope, budget, field)) as Record<
        string,
        string
      >,
      redact: redactor([...values.values()]).text,
    };
  }
}

function fill(template: string, scope: JsonObject, budget: InsertBudget, field: string): string {
  try {
    return fillStrictText(template, scope, undefined, budget).trim();
  } catch (error) {
    if (!(error instanceof MissingVariable)) throw error;
    throw invalidField(field, `cannot use {${error.path}}: only secrets are known when the source is read`);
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

function explain(outcome: EgressOutcome): string {
  return outcome.type === 'failure' ? outcome.message : `The server answered ${outcome.status}`;
}

function unreadable(why: string): ToolbusError {
  return invalidField('url', `cannot be read. ${why}.`);
}

function tooLarge(what: string): ToolbusError {
  return new ToolbusError(
    'too_large',
    `${what} is too long: an import reads at most ${LIMITS.importBytes} bytes, in ${MAX_PAGES} pages.`,
  );
}

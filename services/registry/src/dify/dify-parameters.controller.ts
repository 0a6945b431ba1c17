import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { bearerOf, difyUrl, LIMITS, notFound, RefreshToolParameters, ToolbusError } from '#contracts';
import type { DifyTarget, PayloadOf, ReplyOf } from '#contracts';
import { Egress } from '#egress';
import { isJsonObject, type Json, JsonError, type JsonObject, objectOf, parseJson } from '#json';
import { fillStrictText, InsertBudget, placeholdersIn, redactor, secretNamesIn } from '#placeholders';
import { Definitions } from '../definitions/definitions';
import { Versions } from '../definitions/versions';
import { Vault } from '../secrets/vault';
import { Transactions } from '../storage/transactions';
import { normaliseAsync } from '../definitions/normalise-async';
import type { ToolBody } from '../tools/tool-body';
import { toolKind } from '../tools/tool-kind';
import { parametersOfForm } from './form-parameters';

/** Shorter than the gateway waits for a reply. */
const TIMEOUT_MS = 4000;

interface App {
  target: DifyTarget;
  secrets: Map<string, string>;
}

@Controller()
export class DifyParametersController {
  constructor(
    private readonly transactions: Transactions,
    private readonly definitions: Definitions,
    private readonly vault: Vault,
    private readonly egress: Egress,
  ) {}

  @MessagePattern(RefreshToolParameters.subject)
  async refresh(
    @Payload() request: PayloadOf<typeof RefreshToolParameters>,
  ): Promise<ReplyOf<typeof RefreshToolParameters>> {
    const { name } = request.params;
    const app = await this.appOf(request.caller.tenant_id, name);
    const notes: string[] = [];
    const parameters = parametersOfForm(await this.readForm(app), app.target.callback !== undefined, notes);
    const reply = await this.definitions.revise(request, RefreshToolParameters, toolKind, name, (tool) =>
      normaliseAsync(toolKind, { ...tool, parameters }, name),
    );
    return { ...reply, body: { ...reply.body, ...(notes.length > 0 && { notes }) } };
  }

  private appOf(tenantId: string, name: string): Promise<App> {
    return this.transactions.read(tenantId, async (rows) => {
      const tool = await new Versions<ToolBody>(rows, 'tool').current(name);
      if (!tool) throw notFound('tool', name);
      const { target } = tool.body;
      if (target?.type !== 'dify') throw refusal('the tool has no dify target');
      return { target, secrets: await this.vault.read(rows, secretNamesIn(target)) };
    });
  }

  private async readForm({ target, secrets }: App): Promise<Json[]> {
    const scope: JsonObject = { secrets: objectOf([...secrets]) };
    const budget = new InsertBudget();
    const fill = (template: string): string => {
      const unset = placeholdersIn(template).find((path) => !secrets.has(path.replace(/^secrets\./, '')));
      if (unset?.startsWith('connections.')) {
        throw refusal(
          `the target uses {${unset}}, which has a token only in a call. Save its parameters with a PUT`,
        );
      }
      if (unset) throw refusal(`the target uses {${unset}}, which has no value outside a call`);
      return fillStrictText(template, scope, undefined, budget).trim();
    };
    const headers = Object.entries(target.headers ?? {}).map(([name, value]) => [
      name.toLowerCase(),
      fill(value),
    ]);
    const outcome = await this.egress.send({
      method: 'GET',
      url: fill(difyUrl(target, '/parameters')),
      headers: Object.fromEntries([...headers, ['authorization', bearerOf(fill(target.api_key))]]),
      timeoutMs: TIMEOUT_MS,
      maxBytes: LIMITS.toolReplyBytes,
    });
    const redact = redactor([...secrets.values()]);
    if (outcome.type === 'failure') throw refusal(redact.text(outcome.message));
    if (outcome.status !== 200) {
      throw refusal(`Dify answered ${outcome.status}. Check url and api_key, and that the app is published`);
    }
    return formIn(redact.text(outcome.text));
  }
}

function formIn(text: string): Json[] {
  try {
    const reply = parseJson(text);
    if (isJsonObject(reply) && Array.isArray(reply.user_input_form)) return reply.user_input_form;
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
  }
  throw refusal("the reply has no user_input_form. Check that url is Dify's API base URL");
}

function refusal(reason: string): ToolbusError {
  return new ToolbusError('conflict', `The parameters could not be read from the app: ${reason}.`);
}

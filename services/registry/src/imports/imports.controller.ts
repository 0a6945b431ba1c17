import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import {
  DeleteImport,
  GetImport,
  ImportMcp,
  ImportName,
  ImportOpenApi,
  ListImports,
  notFound,
  RefreshImport,
} from '#contracts';
import type { Caller, PayloadOf, ReplyOf, ToolImport } from '#contracts';
import { audited } from '../audit/audited';
import { readPage } from '../storage/paging';
import { Transactions } from '../storage/transactions';
import { Importer } from './importer';
import { ImportRows } from './saving/import-rows';

@Controller()
export class ImportsController {
  constructor(
    private readonly importer: Importer,
    private readonly transactions: Transactions,
  ) {}

  @MessagePattern(ImportOpenApi.subject)
  async openApi(@Payload() request: PayloadOf<typeof ImportOpenApi>): Promise<ReplyOf<typeof ImportOpenApi>> {
    const { name, document, dry_run: dryRun = false, user, ...settings } = request.body;
    const job = { name, source: { type: 'openapi' as const, settings }, isRefresh: false, dryRun, user };
    return { body: await this.importer.run(request, job, document) };
  }

  @MessagePattern(ImportMcp.subject)
  async mcp(@Payload() request: PayloadOf<typeof ImportMcp>): Promise<ReplyOf<typeof ImportMcp>> {
    const { name, dry_run: dryRun = false, user, ...settings } = request.body;
    return {
      body: await this.importer.run(request, {
        name,
        source: { type: 'mcp', settings },
        isRefresh: false,
        dryRun,
        user,
      }),
    };
  }

  @MessagePattern(RefreshImport.subject)
  async refresh(@Payload() request: PayloadOf<typeof RefreshImport>): Promise<ReplyOf<typeof RefreshImport>> {
    const { name } = request.params;
    const { document, dry_run: dryRun = false, user } = request.body;
    const source = await this.read(request.caller, (imports) => imports.find(name));
    if (!source) throw notFound('import', name);
    return {
      body: await this.importer.run(request, { name, source, isRefresh: true, dryRun, user }, document),
    };
  }

  @MessagePattern(GetImport.subject)
  async get(@Payload() { caller, params }: PayloadOf<typeof GetImport>): Promise<ReplyOf<typeof GetImport>> {
    const body = await this.read(caller, (imports) => imports.describe(params.name));
    if (!body) throw notFound('import', params.name);
    return { body };
  }

  @MessagePattern(ListImports.subject)
  async list(
    @Payload() { caller, query }: PayloadOf<typeof ListImports>,
  ): Promise<ReplyOf<typeof ListImports>> {
    const body = await readPage(query, {
      position: ImportName,
      positionOf: ({ name }: ToolImport) => name,
      fetch: (after = '', take) => this.read(caller, (imports) => imports.describeAfter(after, take)),
    });
    return { body };
  }

  @MessagePattern(DeleteImport.subject)
  delete(@Payload() request: PayloadOf<typeof DeleteImport>): Promise<ReplyOf<typeof DeleteImport>> {
    const { name } = request.params;
    const forget = audited(request.caller, DeleteImport, async (rows) => {
      const imports = new ImportRows(rows);
      if (!(await imports.find(name))) throw notFound('import', name);
      await imports.delete(name);
      rows.audit(name, { kind: 'import' });
      return { body: {} };
    });
    return this.transactions.change(request, forget);
  }

  private read<T>({ tenant_id }: Caller, work: (imports: ImportRows) => Promise<T>): Promise<T> {
    return this.transactions.read(tenant_id, (rows) => work(new ImportRows(rows)));
  }
}

import { Injectable } from '@nestjs/common';
import type { Caller, Tool } from '#contracts';
import type { BodyOf } from '../definitions/definition-kind';
import type { Presenter } from '../definitions/definitions.controller';
import { PAGE_BYTES } from '../storage/paging';
import { Transactions } from '../storage/transactions';
import { type FindInherited, loadInherited } from './inherited-fields';

/** Shows what a tool takes from its workflow or agent apart from its own fields, so that saving it again keeps it following. */
@Injectable()
export class ToolPresenter implements Presenter<BodyOf<Tool>> {
  constructor(private readonly transactions: Transactions) {}

  async present({ tenant_id }: Caller, tools: Tool[]): Promise<Tool[]> {
    if (!tools.some(({ target }) => target?.type === 'workflow' || target?.type === 'agent')) return tools;
    // A page of small tools can name many large workflows, or one many times. Those past the bound show none.
    let [readBytes, shownBytes] = [0, 0];
    const findInherited: FindInherited = await this.transactions.read(tenant_id, (rows) =>
      loadInherited(rows, tools, (bytes) => (readBytes += bytes) <= PAGE_BYTES),
    );
    return tools.map((tool) => {
      const { fields = {}, bytes = 0 } = findInherited(tool) ?? {};
      const isShown = Object.keys(fields).length > 0 && (shownBytes += bytes) <= PAGE_BYTES;
      return isShown ? { ...tool, inherited: fields } : tool;
    });
  }
}

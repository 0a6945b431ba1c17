import { Controller, Inject, Optional, type Type } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import type { Caller, OperationReply, OperationRequest, PageOf, Scope } from '#contracts';
import type { Paging } from '../storage/paging';
import type { DefinitionKind, Versioned } from './definition-kind';
import { Definitions } from './definitions';

export type Asked = 'current' | 'history';

type Query = Paging & { draft?: boolean; include_drafts?: boolean };
type Request<Body = unknown> = OperationRequest<Scope[], { name: string; version: number }, Query, Body>;

/** Adds to definitions, as a client reads them, the fields that no version stores. An export has none of those. */
export interface Presenter<Body> {
  /** `asked` is `history` where versions were asked for by number, or listed. */
  present(caller: Caller, definitions: Versioned<Body>[], asked: Asked): Promise<Versioned<Body>[]>;
}

const NO_PRESENTER = Symbol('NO_PRESENTER');

/** The handlers of the operations that every kind has. */
export function definitionsController<Input, Body extends object>(
  kind: DefinitionKind<Input, Body>,
  presenterType?: Type<Presenter<object>>,
): Type {
  const { operations } = kind;

  @Controller()
  class DefinitionsController {
    constructor(
      private readonly definitions: Definitions,
      @Optional() @Inject(presenterType ?? NO_PRESENTER) private readonly presenter?: Presenter<Body>,
    ) {}

    @MessagePattern(operations.save.subject)
    async save(@Payload() request: Request<Input>): Promise<OperationReply> {
      const { params, body, query } = request;
      return this.presentOne(
        request.caller,
        await this.definitions.save(request, kind, params.name, body, query.draft),
      );
    }

    @MessagePattern(operations.get.subject)
    async get(@Payload() { caller, params, query }: Request): Promise<OperationReply> {
      const body = await this.definitions.get(caller, kind, params.name, {
        includeDrafts: query.include_drafts,
      });
      return this.presentOne(caller, { body });
    }

    @MessagePattern(operations.getVersion.subject)
    async getVersion(@Payload() { caller, params }: Request): Promise<OperationReply> {
      return this.presentOne(
        caller,
        { body: await this.definitions.getVersion(caller, kind, params) },
        'history',
      );
    }

    @MessagePattern(operations.restore.subject)
    async restore(@Payload() request: Request): Promise<OperationReply> {
      return this.presentOne(request.caller, await this.definitions.restore(request, kind, request.params));
    }

    @MessagePattern(operations.listVersions.subject)
    async listVersions(@Payload() { caller, params, query }: Request): Promise<OperationReply> {
      return this.presentPage(
        caller,
        await this.definitions.listVersions(caller, kind, params.name, query),
        'history',
      );
    }

    @MessagePattern(operations.list.subject)
    async list(@Payload() { caller, query }: Request): Promise<OperationReply> {
      return this.presentPage(caller, await this.definitions.list(caller, kind, query), 'current');
    }

    @MessagePattern(operations.delete.subject)
    delete(@Payload() request: Request): Promise<OperationReply> {
      return this.definitions.delete(request, kind, request.params.name);
    }

    private async presentOne(
      caller: Caller,
      reply: OperationReply<Versioned<Body>>,
      asked: Asked = 'current',
    ): Promise<OperationReply> {
      const [body = reply.body] = (await this.presenter?.present(caller, [reply.body], asked)) ?? [];
      return { ...reply, body };
    }

    private async presentPage(
      caller: Caller,
      page: PageOf<Versioned<Body>>,
      asked: Asked,
    ): Promise<OperationReply> {
      return {
        body: { ...page, data: (await this.presenter?.present(caller, page.data, asked)) ?? page.data },
      };
    }
  }

  return DefinitionsController;
}

import { Controller, type Type } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import type { OperationReply, OperationRequest, Scope } from '#contracts';
import type { Paging } from '../storage/paging';
import type { DefinitionKind } from './definition-kind';
import { Definitions } from './definitions';

type Query = Paging & { draft?: boolean; include_drafts?: boolean };
type Request<Body = unknown> = OperationRequest<Scope[], { name: string; version: number }, Query, Body>;

/** The handlers of the operations that every kind has. */
export function definitionsController<Input, Body extends object>(kind: DefinitionKind<Input, Body>): Type {
  const { operations } = kind;

  @Controller()
  class DefinitionsController {
    constructor(private readonly definitions: Definitions) {}

    @MessagePattern(operations.save.subject)
    save(@Payload() request: Request<Input>): Promise<OperationReply> {
      return this.definitions.save(request, kind, request.params.name, request.body, request.query.draft);
    }

    @MessagePattern(operations.get.subject)
    async get(@Payload() { caller, params, query }: Request): Promise<OperationReply> {
      return {
        body: await this.definitions.get(caller, kind, params.name, { includeDrafts: query.include_drafts }),
      };
    }

    @MessagePattern(operations.getVersion.subject)
    async getVersion(@Payload() { caller, params }: Request): Promise<OperationReply> {
      return { body: await this.definitions.getVersion(caller, kind, params) };
    }

    @MessagePattern(operations.restore.subject)
    restore(@Payload() request: Request): Promise<OperationReply> {
      return this.definitions.restore(request, kind, request.params);
    }

    @MessagePattern(operations.listVersions.subject)
    async listVersions(@Payload() { caller, params, query }: Request): Promise<OperationReply> {
      return { body: await this.definitions.listVersions(caller, kind, params.name, query) };
    }

    @MessagePattern(operations.list.subject)
    async list(@Payload() { caller, query }: Request): Promise<OperationReply> {
      return { body: await this.definitions.list(caller, kind, query) };
    }

    @MessagePattern(operations.delete.subject)
    delete(@Payload() request: Request): Promise<OperationReply> {
      return this.definitions.delete(request, kind, request.params.name);
    }
  }

  return DefinitionsController;
}

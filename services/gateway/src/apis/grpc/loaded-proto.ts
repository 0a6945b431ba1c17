import {
  fromJSON,
  type MessageTypeDefinition,
  type PackageDefinition,
  type ServiceDefinition,
} from '@grpc/proto-loader';
import { parse } from 'protobufjs';
import { type ConversationEvent, OPERATIONS, ToolbusError } from '#contracts';
import { type Json, runInSlices } from '#json';
import { oncePerEvent } from '../../events/event-cache';
import { RequestBody } from '../../memory/memory-budgets';
import { fromWire, toWire, type Wire } from './proto/conversion';
import { FIELD_RECORD } from './proto/field-record';
import type { Message } from './proto/messages';
import { PACKAGE, protoApiOf, type Rpc, SERVICE } from './proto/proto-api';
import { protoText } from './proto/proto-text';
import { typedEventOf } from './typed-event';

export const SERVICE_NAME = `${PACKAGE}.${SERVICE}`;

export function definitionOf(proto: string): PackageDefinition {
  return fromJSON(parse(proto, { keepCase: true }).root.toJSON(), { keepCase: true, longs: Number });
}

/** Built from the operations as the shipped proto is, so that the gateway needs no file. */
export class LoadedProto {
  readonly api = protoApiOf(OPERATIONS, FIELD_RECORD);
  /** Its methods take and give bytes: a request is decoded only once its key is accepted. */
  readonly definition: PackageDefinition;
  private readonly eventEncoders = new Map(
    this.api.rpcs
      .filter(({ isStream }) => isStream)
      .map((rpc) => [rpc, oncePerEvent((event) => this.encodeReply(rpc, typedEventOf(event)))]),
  );

  constructor() {
    this.definition = definitionOf(protoText(this.api));
    for (const method of Object.values(this.definition[SERVICE_NAME] as ServiceDefinition)) {
      Object.assign(method, {
        requestDeserialize: (bytes: Buffer) => new RequestBody(bytes),
        responseSerialize: (bytes: Buffer) => bytes,
      });
    }
  }

  encode(message: Message, value: unknown): Buffer {
    return this.typeOf(message).serialize(toWire(message, value));
  }

  encodeReply({ response, replyKey }: Rpc, reply: unknown): Buffer {
    return this.encode(response, replyKey ? { [replyKey]: reply } : reply);
  }

  encodeEvent(rpc: Rpc, event: ConversationEvent): Buffer {
    return this.eventEncoders.get(rpc)!(event);
  }

  decode(message: Message, bytes: Buffer): Promise<Json> {
    return runInSlices(fromWire(message, this.deserialize(message, bytes)));
  }

  /** For a message of an upload after its first. */
  decodePiece(message: Message, bytes: Buffer): { data: Uint8Array; isLast: boolean } {
    const { data, last } = this.deserialize(message, bytes);
    return { data: (data as Buffer | undefined) ?? new Uint8Array(), isLast: last === true };
  }

  private deserialize(message: Message, bytes: Buffer): Wire {
    try {
      return this.typeOf(message).deserialize(bytes);
    } catch {
      throw new ToolbusError('invalid_request', `The request is not a ${PACKAGE}.${message.name}.`);
    }
  }

  private typeOf({ name }: Message): MessageTypeDefinition<Wire, Wire> {
    return this.definition[`${PACKAGE}.${name}`] as MessageTypeDefinition<Wire, Wire>;
  }
}

import { fromJSON, type MessageTypeDefinition, type PackageDefinition } from '@grpc/proto-loader';
import type { ServiceDefinition } from '@grpc/proto-loader';
import { parse } from 'protobufjs';
import { OPERATIONS, ToolbusError } from '#contracts';
import type { Json } from '#json';
import { fromWire, toWire, type Wire } from './proto/conversion';
import { FIELD_RECORD } from './proto/field-record';
import type { Message } from './proto/messages';
import { PACKAGE, protoApiOf, SERVICE } from './proto/proto-api';
import { protoText } from './proto/proto-text';

export const SERVICE_NAME = `${PACKAGE}.${SERVICE}`;

export function definitionOf(proto: string): PackageDefinition {
  return fromJSON(parse(proto, { keepCase: true }).root.toJSON(), { keepCase: true, longs: Number });
}

/** Built from the operations as the shipped proto is, so that the gateway needs no file. */
export class LoadedProto {
  readonly api = protoApiOf(OPERATIONS, FIELD_RECORD);
  /** Its methods take and give bytes: a request is decoded only once its key is accepted. */
  readonly definition: PackageDefinition;

  constructor() {
    this.definition = definitionOf(protoText(this.api));
    const untouched = (bytes: object): Buffer => bytes as Buffer;
    for (const method of Object.values(this.definition[SERVICE_NAME] as ServiceDefinition)) {
      Object.assign(method, { requestDeserialize: untouched, responseSerialize: untouched });
    }
  }

  encode(message: Message, value: unknown): Buffer {
    return this.typeOf(message).serialize(toWire(message, value));
  }

  decode(message: Message, bytes: Buffer): Json {
    return fromWire(message, this.deserialize(message, bytes));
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

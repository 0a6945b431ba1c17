import { join } from 'node:path';
import { Client, type ClientReadableStream, credentials, Metadata, type ServiceError } from '@grpc/grpc-js';
import { parse, Root, Type } from 'protobufjs';
import { OPERATIONS } from '#contracts';
import { parseStoredJson, stringifyJson } from '#json';
import { PROJECT_ROOT } from '#testing';
import { GRPC_STATUS } from '../../../services/gateway/src/apis/grpc/grpc-status';
import { protoApiOf } from '../../../services/gateway/src/apis/grpc/proto/proto-api';
import { Events, type Headers, type OpenClient } from './api-client';

// The shipped file, read by the rules in docs/grpc.md. Only the methods' names come from the gateway.
const proto = new Root().loadSync(join(PROJECT_ROOT, 'proto/toolbus/v1/toolbus.proto'), { keepCase: true });
proto.resolveAll();
const { rpcs } = protoApiOf(OPERATIONS, {});
const RichStatus = parse(`syntax = "proto3";
  message Any { string url = 1; bytes value = 2; }
  message Status { repeated Any details = 3; }`).root.lookupType('Status');

const UNION_MEMBERS: Record<string, string> = { string: 'text', boolean: 'flag', object: 'object' };
const eachOf = (value: any, convert: (item: any) => any) =>
  Array.isArray(value) ? value.map(convert) : convert(value);

function toMessage(type: Type, given: any): object {
  const source = type.oneofs?.value ? { [UNION_MEMBERS[typeof given]!]: given } : given;
  const entries = Object.entries(source).map(([key, value]) => {
    if (type.fields[`${key}_json`]) return [`${key}_json`, stringifyJson(value)];
    const { resolvedType } = type.fields[key]!;
    return [
      key,
      resolvedType instanceof Type ? eachOf(value, (item) => toMessage(resolvedType, item)) : value,
    ];
  });
  return Object.fromEntries(entries);
}

function fromMessage(type: Type, message: any): any {
  const entries = Object.entries<any>(message).map(([name, value]) => {
    if (name.endsWith('_json')) return [name.replace(/_json$/, ''), parseStoredJson(value)];
    const { resolvedType } = type.fields[name]!;
    return [
      name,
      resolvedType instanceof Type ? eachOf(value, (item) => fromMessage(resolvedType, item)) : value,
    ];
  });
  return type.oneofs?.value ? entries[0]![1] : Object.fromEntries(entries);
}

function decode(name: string, bytes: Uint8Array) {
  const type = proto.lookupType(`toolbus.v1.${name}`);
  return fromMessage(type, type.toObject(type.decode(bytes), { longs: Number, arrays: true }));
}

export function methodOf(name: string) {
  const request = proto.lookupType(`toolbus.v1.${name}Request`);
  return [
    `/toolbus.v1.ToolbusService/${name}`,
    (input: object) =>
      Buffer.isBuffer(input) ? input : Buffer.from(request.encode(toMessage(request, input)).finish()),
    (bytes: Buffer) => decode(`${name}Response`, bytes),
  ] as const;
}

export function metadataOf(headers: Headers) {
  const metadata = new Metadata();
  for (const [name, value] of Object.entries(headers)) metadata.set(name, value);
  return metadata;
}

/** Gives the error itself where it is not one of Toolbus's refusals. */
export function problemOf(error: ServiceError) {
  const [details] = error.metadata.get('grpc-status-details-bin');
  if (!details) return error;
  const problem = decode('Problem', (RichStatus.decode(details as Buffer) as any).details[0].value);
  const isConsistent =
    error.code === (GRPC_STATUS as any)[problem.code] &&
    error.details === problem.detail &&
    error.metadata.get('toolbus-code')[0] === problem.code;
  return isConsistent ? problem : error;
}

export const connectGrpc = (address: string) => new Client(address, credentials.createInsecure());

export const openGrpc: OpenClient = (toolbus) => {
  const client = connectGrpc(toolbus.grpcAddresses[0]!);
  const open: ClientReadableStream<any>[] = [];
  const rpcOf = (id: string, isStream: boolean) =>
    rpcs.find((rpc) => rpc.operation.id === id && rpc.isStream === isStream)!;
  return {
    send: (operation, input, headers) =>
      new Promise((resolve) => {
        const { name, replyKey } = rpcOf(operation, false);
        let status = 0;
        client
          .makeUnaryRequest(...methodOf(name), input, metadataOf(headers), (error, response) => {
            const problem = error && problemOf(error);
            resolve(
              problem
                ? { status: problem.status, body: problem }
                : { status, body: replyKey ? response[replyKey] : response },
            );
          })
          .on('metadata', (metadata) => (status = Number(metadata.get('toolbus-status')[0])));
      }),
    stream: (operation, input, headers) =>
      new Promise((resolve) => {
        const events = new Events();
        const stream = client.makeServerStreamRequest(
          ...methodOf(rpcOf(operation, true).name),
          input,
          metadataOf(headers),
        );
        open.push(stream);
        stream
          .on('data', ({ event }) =>
            events.seen.push({
              id: event.id,
              name: event.name,
              data: event.turn ?? event.call ?? event.data,
            }),
          )
          .on('error', (error: ServiceError) => events.end(problemOf(error)))
          .on('end', () => events.end())
          .on('metadata', () => resolve(events))
          .on('status', () => resolve(events));
      }),
    close() {
      for (const stream of open) stream.cancel();
      client.close();
    },
  };
};

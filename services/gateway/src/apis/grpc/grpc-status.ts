import { Metadata, status, type StatusObject } from '@grpc/grpc-js';
import { parse } from 'protobufjs';
import type { ErrorCode, ToolbusError } from '#contracts';
import { problemOf } from '../http/problem';
import type { LoadedProto } from './loaded-proto';
import { PACKAGE } from './proto/proto-api';

export const GRPC_STATUS: Record<ErrorCode, status> = {
  invalid_request: status.INVALID_ARGUMENT,
  unauthenticated: status.UNAUTHENTICATED,
  budget_exceeded: status.RESOURCE_EXHAUSTED,
  forbidden: status.PERMISSION_DENIED,
  plan_limit: status.PERMISSION_DENIED,
  not_found: status.NOT_FOUND,
  conflict: status.FAILED_PRECONDITION,
  version_conflict: status.ABORTED,
  too_large: status.RESOURCE_EXHAUSTED,
  invalid_arguments: status.INVALID_ARGUMENT,
  idempotency_mismatch: status.INVALID_ARGUMENT,
  rate_limited: status.RESOURCE_EXHAUSTED,
  internal: status.INTERNAL,
  unavailable: status.UNAVAILABLE,
};

// Many clients refuse trailers past 8 KiB, and would report that in place of the error.
const DETAIL_BYTES = 800;
const FAULT_BYTES = 150;
const FAULTS = 8;

/** The wire form of google.rpc.Status, from which clients read an error's details. */
const RichStatus = parse(`syntax = "proto3";
  message Any { string url = 1; bytes value = 2; }
  message Status { int32 code = 1; string message = 2; repeated Any details = 3; }`).root.lookupType(
  'Status',
);

export function grpcStatusOf(refusal: ToolbusError, proto: LoadedProto): StatusObject {
  const code = GRPC_STATUS[refusal.code];
  const detail = cut(refusal.message, DETAIL_BYTES);
  const errors = refusal.extras.errors?.slice(0, FAULTS).map(({ field, message, ...rest }) => ({
    ...rest,
    field: cut(field, FAULT_BYTES),
    message: cut(message, FAULT_BYTES),
  }));
  const value = proto.encode(proto.api.problem, { ...problemOf(refusal), detail, errors });
  const details = [{ url: `type.googleapis.com/${PACKAGE}.Problem`, value }];

  const metadata = new Metadata();
  metadata.set('toolbus-code', refusal.code);
  metadata.set(
    'grpc-status-details-bin',
    Buffer.from(RichStatus.encode({ code, message: detail, details }).finish()),
  );
  return { code, details: detail, metadata };
}

function cut(text: string, bytes: number): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(bytes));
  return (read < text.length ? `${text.slice(0, read)}...` : text).toWellFormed();
}

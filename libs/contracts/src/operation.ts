import { type Static, type TObject, type TSchema, type TUnsafe, Type } from '@sinclair/typebox';
import { Caller, type Scope } from './caller';
import { defineRequest, type RequestDefinition, type ServiceName } from './messaging';
import { AnyJson, AnyObject, Closed, Id, Nothing } from './shapes';

/** The operator, or a key that has any one of these scopes. */
export type Access = 'operator' | readonly Scope[];

interface OperationFields<A, P, Q, B, S, R> {
  /** `<resource>.<verb>`: the operation's name in every API. */
  id: string;
  summary: string;
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  owner: ServiceName;
  access: A;
  /** A browser's token may use it, on its own conversation. */
  browser?: boolean;
  /** It takes an `Idempotency-Key`, and the owner gives the same answer to a repeated `request_id`. */
  repeatable?: boolean;
  /** It takes `If-Match` and `If-None-Match`. */
  conditional?: boolean;
  /** Its response is a definition, whose `ETag` goes with it. */
  hasEtag?: boolean;
  /** It serves one API that follows another product's protocol, and is not among the `OPERATIONS` that REST, gRPC and NATS offer. */
  unlisted?: boolean;
  /** How long its owner may take, where that is longer than usual. */
  timeoutMs?: number;
  /** Its response is a `TextFile`, which HTTP sends as a download of this type. */
  mediaType?: string;
  /** HTTP carries the `data` of its body or response as raw bytes, in place of the JSON. */
  binary?: 'body' | 'response';
  /** Where its request holds files, and so may be larger than others. */
  maxBodyBytes?: number;
  params?: P;
  query?: Q;
  body?: B;
  /** The statuses of success, the usual one first. Default: 200. */
  statuses?: readonly number[];
  /** What the client gets. */
  response?: S;
  /** What the owner answers, where the gateway must add to it. Default: `response`. */
  ownerReply?: R;
}

/** The values of `If-Match` and `If-None-Match`: entity tags, or `*`. */
const Preconditions = Type.Object({
  match: Type.Optional(Type.Array(Type.String())),
  none_match: Type.Optional(Type.Array(Type.String())),
});
export type Preconditions = Static<typeof Preconditions>;

export interface OperationRequest<A = Access, P = unknown, Q = unknown, B = unknown> {
  /** The id of what the request creates. It is derived from the `Idempotency-Key` where there is one. */
  request_id: string;
  /** A hash of the path and body, sent only with an `Idempotency-Key`. */
  fingerprint?: string;
  preconditions?: Preconditions;
  /** The `Toolbus-Actor` of the operator's request. A tenant's is in `caller`. */
  actor?: string;
  caller: A extends 'operator' ? undefined : Caller;
  params: P;
  query: Q;
  body: B;
}

export interface OperationReply<R = unknown> {
  status?: number;
  body: R;
}

/** One thing that a client can do, through any API. It is also the request that its owner handles. */
export interface Operation<A extends Access = Access, P = unknown, Q = unknown, B = unknown, R = unknown>
  extends
    OperationFields<A, TObject, TObject, TSchema, TSchema, TSchema>,
    RequestDefinition<TUnsafe<OperationRequest<A, P, Q, B>>, TUnsafe<OperationReply<R>>> {
  params: TObject;
  query: TObject;
  statuses: readonly number[];
}

const defined: Operation[] = [];
export const OPERATIONS: readonly Operation[] = defined;

type Empty = typeof Nothing;

export function defineOperation<
  const A extends Access,
  P extends TSchema = Empty,
  Q extends TSchema = Empty,
  B extends TSchema = Empty,
  S extends TSchema = Empty,
  R extends TSchema = S,
>(
  fields: OperationFields<A, P, Q, B, S, R>,
): NoInfer<Operation<A, Static<P>, Static<Q>, Static<B>, Static<R>>> {
  const { params = Closed({}), query = Closed({}), statuses = [200] } = fields;
  const payload = Type.Object({
    request_id: Id,
    fingerprint: Type.Optional(Type.String()),
    ...(fields.conditional && { preconditions: Type.Optional(Preconditions) }),
    ...(fields.access === 'operator' ? { actor: Type.Optional(Type.String()) } : { caller: Caller }),
    params,
    query,
    body: fields.body ?? AnyObject,
  });
  const reply = Type.Object({
    status: Type.Optional(Type.Integer()),
    body: fields.ownerReply ?? fields.response ?? AnyJson,
  });
  const request = defineRequest(fields.owner, `api.${fields.id}`, payload, reply);
  const operation = { ...fields, ...request, params, query, statuses };
  if (!fields.unlisted) defined.push(operation as unknown as Operation);
  return operation as never;
}

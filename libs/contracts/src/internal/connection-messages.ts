import { type Static, Type } from '@sinclair/typebox';
import { Failure } from '../api/calls';
import { defineEvent, defineRequest } from '../messaging';
import { Count, Id, MapOf, Nothing, Tagged } from '../shapes';

/** The `{connections.NAME}` that an attempt needs. */
export const WantedConnections = Type.Object({
  names: Type.Array(Type.String()),
  user: Type.Optional(Type.String()),
  /** By name, the SHA-256 in hex of a token that got a 401. If that is still the stored one, it is refreshed. */
  rejected: Type.Optional(MapOf(Type.String())),
  /** A refresh that is due is started, and not waited for. */
  at_once: Type.Optional(Type.Boolean()),
  /** Only what is stored is wanted, to redact or to measure: nothing is refreshed, and no link is made. */
  as_stored: Type.Optional(Type.Boolean()),
});
export type WantedConnections = Static<typeof WantedConnections>;

/** Why one of them has no token. */
export const ConnectionObstacle = Tagged([
  /** The user must connect. The link outlasts the call's wait. There is none without a public URL. */
  Type.Object({
    type: Type.Literal('unconnected'),
    connector: Type.String(),
    connect_url: Type.Optional(Type.String()),
  }),
  /** A refresh is under way. */
  Type.Object({ type: Type.Literal('refreshing'), retry_after_ms: Count }),
  /** A refresh failed, and the connection is kept. */
  Type.Object({ type: Type.Literal('unavailable'), error: Failure, retry_after_ms: Count }),
  /** Asking again would not help, as with `missing_user`. */
  Type.Object({ type: Type.Literal('failed'), error: Failure }),
]);
export type ConnectionObstacle = Static<typeof ConnectionObstacle>;

const ConnectionKey = Type.Object({ tenant_id: Id, user: Type.String(), connector: Type.String() });
export type ConnectionKey = Static<typeof ConnectionKey>;

/** A user has connected, so the calls that wait for that can go on. */
export const UserConnected = defineEvent('executor', 'user.connected', ConnectionKey);

/** Which of them are connected, in order. It makes up for a `UserConnected` that was lost or came too soon. */
export const AreConnected = defineRequest(
  'registry',
  'connections.are_connected',
  Type.Object({ connections: Type.Array(ConnectionKey) }),
  Type.Object({ connected: Type.Array(Type.Boolean()) }),
);

/** Fails with `invalid_request` for a URL, named by its field, that has `http` and no allowed private address. */
export const CheckConnectorUrls = defineRequest(
  'registry',
  'connectors.check_urls',
  Type.Object({ urls: MapOf(Type.String()) }),
  Nothing,
);

/** The names that a page shows. */
const parties = { tenant: Type.String(), connector: Type.String() };

/** What a user's browser meets next. */
export const ConnectStep = Tagged([
  Type.Object({ type: Type.Literal('redirect'), url: Type.String() }),
  Type.Object({
    type: Type.Literal('key_form'),
    ...parties,
    /** Where sending the form leads. */
    return_origin: Type.Optional(Type.String()),
    /** What is wrong with the key that was sent. */
    problem: Type.Optional(Type.String()),
  }),
  Type.Object({ type: Type.Literal('connected'), ...parties }),
  Type.Object({ type: Type.Literal('denied'), ...parties }),
  Type.Object({ type: Type.Literal('failed'), ...parties, reason: Type.String() }),
  Type.Object({ type: Type.Literal('invalid_link') }),
  Type.Object({ type: Type.Literal('invalid_callback') }),
]);
export type ConnectStep = Static<typeof ConnectStep>;

/** For the requests to a service that one step may need. */
const CONNECT_STEP = { timeoutMs: 60_000 };

/** It does not use the link up. With `key`, it sends the link's form. */
export const OpenConnectLink = defineRequest(
  'registry',
  'connections.open_link',
  Type.Object({ token: Type.String(), key: Type.Optional(Type.String()) }),
  ConnectStep,
  CONNECT_STEP,
);

/** A service has sent the user back. `query` is that of the redirect URI, whose `state` this uses up. */
export const FinishConsent = defineRequest(
  'registry',
  'connections.finish_consent',
  Type.Object({ tenant_id: Id, connector: Type.String(), query: Type.String() }),
  ConnectStep,
  CONNECT_STEP,
);

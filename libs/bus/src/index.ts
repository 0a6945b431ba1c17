export { type BusConnection, connectBus } from './connect-bus';
export { BrokerConnection } from './connection/broker-connection';
export { DeadLetters } from './dead-letters';
export { HandlerErrorFilter, JetStreamTransport } from './receiving/jetstream-transport';
export { Bus } from './sending/bus';

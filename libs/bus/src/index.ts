export { type BusConnection, connectBus } from './connect-bus';
export { BrokerConnection, BrokerConnection as Link } from './connection/broker-connection';
export { DeadLetters } from './dead-letters';
export { HandlerErrorFilter, JetStreamTransport } from './receiving/jetstream-transport';
export { Bus } from './sending/bus';

export { ToolbusError } from '#sdk/errors';
export { useAccount, useCan, useReach } from '../session/session';
export { api, mayHaveBeenAccepted, path } from './client';
export { type Connection, useConversationEvents } from './events';
export { useIsHeld, useOutdate } from './live/live-queries';
export { fieldError, hasCode, messageOf, withLabels } from './problems';
export { type PagedList, readAll, useAction, useAll, useGet, usePages } from './queries';

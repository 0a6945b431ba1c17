import { phoneLinePath } from '#contracts';
import { actionOf, callPath } from './phone-call';

export const VOICE_PATH = phoneLinePath(':tenant', ':line');
export const RELAY_PATH = callPath(':tenant', ':line', ':sid');
export const ACTION_PATH = actionOf(RELAY_PATH, ':failures');

const TWIML = { 200: { description: 'TwiML', content: { 'text/xml': { schema: { type: 'string' } } } } };
const UPGRADE = { 101: { description: 'Switching Protocols' } };

const ROUTES = [
  [VOICE_PATH, 'post', 'twilio.voice', "A phone line's `voice_url`, which answers a call", TWIML],
  [RELAY_PATH, 'get', 'twilio.relay', "A call's ConversationRelay WebSocket", UPGRADE],
  [ACTION_PATH, 'post', 'twilio.action', 'Transfers, hangs up or reconnects when a WebSocket ends', TWIML],
] as const;

/** As OpenAPI describes them. */
export function twilioRoutes(refusal: object): Record<string, object> {
  const parameter = (name: string, place: string): object => ({
    name,
    in: place,
    required: true,
    schema: { type: 'string' },
  });
  return Object.fromEntries(
    ROUTES.map(([path, method, operationId, summary, success]) => {
      const inPath = path.match(/(?<=:)\w+/g)!.map((name) => parameter(name, 'path'));
      const parameters = [...inPath, parameter('X-Twilio-Signature', 'header')];
      const responses = { ...success, default: refusal };
      const operation = { operationId, summary, tags: ['twilio'], security: [], parameters, responses };
      return [path.replace(/:(\w+)/g, '{$1}'), { [method]: operation }];
    }),
  );
}

import { BUILTINS, isBuiltinName } from '#contracts';
import type {
  BuiltinName,
  BuiltinRequest,
  BuiltinTarget,
  Placement,
  RequestConfig,
  WebhookTarget,
} from '#contracts';
import type { JsonObject } from '#json';
import { fillStrictJson } from '#placeholders';
import { UnsendableCall } from '../../calls/failures';
import type { TargetSender } from '../target';
import { webhook } from '../webhook/webhook';
import type { BuiltinTool } from './builtin-tool';
import { bookAppointment } from './cal/book-appointment';
import { checkAvailability } from './cal/check-availability';
import { calculator } from './calculator/calculator';
import { endCall, setVariables, transferCall } from './call-control';
import { getTime, timeBetween } from './clock';

const TOOLS: Partial<Record<BuiltinName, BuiltinTool>> = {
  end_call: endCall,
  transfer_call: transferCall,
  set_variables: setVariables,
  check_availability_cal: checkAvailability,
  book_appointment_cal: bookAppointment,
  calculate: calculator,
  get_time: getTime,
  time_between: timeBetween,
};

export const builtin: TargetSender<BuiltinTarget> = {
  canLookUp: ({ name }) => isBuiltinName(name) && TOOLS[name]?.canLookUp === true,

  prepare({ name, config = {} }, call) {
    const request = isBuiltinName(name) && BUILTINS[name].request;
    if (request) return webhook.prepare(webhookOf(request, config), call);
    const tool = isBuiltinName(name) ? TOOLS[name] : undefined;
    if (!tool)
      throw new UnsendableCall('invalid_target', `This executor cannot run the built-in tool "${name}".`);
    return tool.prepare(fillStrictJson(config, call.scope, call.budget) as JsonObject, call);
  },
};

/** Gives nothing for a built-in that reaches out. */
export function computationOf({ name }: BuiltinTarget): BuiltinTool['compute'] {
  return isBuiltinName(name) ? TOOLS[name]?.compute : undefined;
}

/** The webhook behind a built-in tool that is only data. `config` still has its placeholders, so they are filled once. */
function webhookOf(request: BuiltinRequest, { base_url, api_key }: RequestConfig): WebhookTarget {
  const { baseUrl = '', keyedBaseUrl = baseUrl, path, key, renamed = {} } = request;
  const base = (base_url ?? (api_key ? keyedBaseUrl : baseUrl)).trim().replace(/\/$/, '');
  const keyPair = api_key && key?.in === 'query' ? `&${key.name}=${api_key}` : '';
  const placements = Object.entries(renamed).map(([argument, name]): [string, Placement] => [
    argument,
    { in: 'query', name },
  ]);
  return {
    type: 'webhook',
    method: 'GET',
    url: base + path + keyPair,
    headers: { accept: 'application/json', ...(api_key && key?.in === 'header' && { [key.name]: api_key }) },
    placements: Object.fromEntries(placements),
  };
}

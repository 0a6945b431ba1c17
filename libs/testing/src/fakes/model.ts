import { until } from '../waiting';
import { errorReply, type ModelReply, streamReply, wholeReply } from './chat-reply';
import { chatRequestFault } from './chat-rules';
import { fakeEndpoint, type FakeEndpoint } from './endpoint';

/** Gets the request's body, and its place among the accepted requests. A string is short for `{text}`. */
type ModelStep = (request: any, index: number) => ModelReply | string | Promise<ModelReply | string>;

/** One function for every request, or a list that gives the nth request its nth item. */
export type ModelScript = ModelStep | (ModelReply | string | ModelStep)[];

export interface FakeModel {
  /** The `base_url`. */
  url: string;
  /** A body for `PUT /v1/models/{name}`. */
  definition: { provider: 'openai-compatible'; model: string; base_url: string };
  /** The bodies of the accepted requests. */
  requests: any[];
  /** Why requests were answered with 400. */
  refusals: string[];
  /** The server underneath, whose requests have the headers and exact text. */
  endpoint: FakeEndpoint;
  received(count?: number): Promise<any[]>;
  stop(): Promise<void>;
}

/** An OpenAI-compatible server that refuses what a real provider refuses. */
export async function fakeModel(script: ModelScript, { record = true } = {}): Promise<FakeModel> {
  const requests: any[] = [];
  const refusals: string[] = [];
  let count = 0;
  const refuse = (message: string) => {
    refusals.push(message);
    return errorReply({ status: 400, message });
  };
  const endpoint = await fakeEndpoint(
    async ({ method, path, body }, response) => {
      if (method !== 'POST' || path !== '/v1/chat/completions') return errorReply({ status: 404 });
      const fault = chatRequestFault(body);
      if (fault) return refuse(fault);
      if (record) requests.push(body);
      const index = count++;
      const step = Array.isArray(script) ? script[index] : script;
      if (step === undefined) return refuse(`the script has no reply for request ${index + 1}`);
      const given = typeof step === 'function' ? await step(body, index) : step;
      const reply = typeof given === 'string' ? { text: given } : given;
      if (reply.error) return errorReply(reply.error);
      return body.stream ? streamReply(reply, body, response) : wholeReply(reply, body);
    },
    { record },
  );
  const url = `${endpoint.url}/v1`;
  return {
    url,
    definition: { provider: 'openai-compatible', model: 'fake', base_url: url },
    requests,
    refusals,
    endpoint,
    received: (least = 1) => until(`${least} model requests`, () => requests.length >= least && requests),
    stop: endpoint.stop,
  };
}

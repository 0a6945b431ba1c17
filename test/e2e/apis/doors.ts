import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import OpenAI from 'openai';
import { WebSocket } from 'ws';
import { type TestToolbus, until } from '#testing';

/** 200 characters, with all that a path, a query or a header could misread. */
export const ODD_USER = " auth0|a/b%2F+c ?#&=;@ø'Ж名😀" + 'я'.repeat(172) + ' ';

export const encoded = (text: string) => `UTF-8''${encodeURIComponent(text)}`;

/** The stock clients, at their defaults. Each ends with the test. */
export function useDoors() {
  const cleanUps: (() => unknown)[] = [];
  afterEach(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())));
  return {
    openai: ({ url }: TestToolbus, apiKey: string): any =>
      new OpenAI({ baseURL: `${url}/openai/v1`, apiKey }),
    async mcp({ url }: TestToolbus, key: string, headers: object = {}): Promise<any> {
      const client = new Client({ name: 'test', version: '1' });
      cleanUps.push(() => client.close());
      const requestInit = { headers: { authorization: `Bearer ${key}`, ...headers } };
      await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit }));
      return client;
    },
    socket({ url }: TestToolbus, key: string, conversationId: string) {
      const address = `${url.replace('http', 'ws')}/v1/conversations/${conversationId}/socket`;
      const socket = new WebSocket(address, ['toolbus.v1', `bearer.${key}`]);
      cleanUps.push(() => socket.terminate());
      const frames: any[] = [];
      socket.on('message', (bytes: Buffer) => frames.push(JSON.parse(bytes.toString())));
      const frame = (fits: (frame: any) => boolean) => until('a frame', () => frames.find(fits));
      return {
        frame,
        async ask(message: object) {
          await frame(({ type }) => type === 'ready');
          const ref = frames.length;
          socket.send(JSON.stringify({ ...message, ref }));
          return frame((each) => each.ref === ref);
        },
      };
    },
  };
}

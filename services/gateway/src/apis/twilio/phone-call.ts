import { type Caller, derivedId, type PhoneLine, phoneLinePath } from '#contracts';

export interface ResolvedLine {
  line: PhoneLine;
  /** The line's requests are made as this caller. */
  caller: Caller;
}

export interface PhoneCall extends ResolvedLine {
  /** Twilio's id for the call. */
  sid: string;
}

/** Every replica finds a call's conversation without being told, and a retried webhook finds it again. */
export function conversationIdOf({ caller, line, sid }: PhoneCall): string {
  return derivedId(caller.tenant_id, 'phone call', line.name, sid);
}

/** The signature covers the path, which binds a request to one call. */
export function callPath(tenantId: string, lineName: string, sid: string): string {
  return `${phoneLinePath(tenantId, lineName)}/calls/${sid}`;
}

export function actionOf(call: string, failures: number | string): string {
  return `${call}/next/${failures}`;
}

export function socketUrlOf(httpUrl: string): string {
  return httpUrl.replace(/^http/, 'ws');
}

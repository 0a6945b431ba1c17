const CLIENT_CALL_ID = /^tbus_([\da-f]{8})([\da-f]{4})([\da-f]{4})([\da-f]{4})([\da-f]{12})\d{1,3}$/;

/**
 * For a call that the client runs. The id is all that it is sure to send back, so it names the turn.
 * OpenAI allows 40 characters.
 */
export function clientCallId(turnId: string, position: number): string {
  return `tbus_${turnId.replaceAll('-', '')}${position}`;
}

export function turnOfClientCall(callId: string): string | undefined {
  return CLIENT_CALL_ID.exec(callId)?.slice(1).join('-');
}

import type { Wait } from './state';

/** Names no link: only the user's own client may show that. */
function awaited({ approval, connectors }: Wait): string {
  if (!connectors) return 'approval';
  const names = connectors.map((name) => `"${name}"`).join(' and ');
  const accounts = connectors.length === 1 ? 'account' : 'accounts';
  const connection = names
    ? `a connection: the user must connect their ${names} ${accounts}`
    : 'a connection';
  return approval ? `approval and ${connection}` : connection;
}

/** What Toolbus itself tells a model. */
export const NOTES = {
  background:
    'The call has started and runs in the background. Its result will follow. Do not call it again.',
  joined: 'This same call has already been made, and its result will follow. Do not call it again.',
  stillRunning:
    'The user spoke before this call had finished. It is still running and its result will follow. Do not call it again.',
  stillWaiting: (wait: Wait): string =>
    `This call awaits ${awaited(wait)}. Its result will follow. Do not call it again.`,
  runningAtFork:
    'This call has been made and is still running. Its result will follow. Do not call it again.',
  erasedBeforeResult:
    '[Not from the user. A call that had no result yet has been erased. It may have taken effect, so do not repeat it.]',
  runsLater: (wait: Wait): string => {
    const then = wait.connectors
      ? '. It will run by itself after that'
      : ', and will run by itself once a person gives it';
    return `This call has not run yet: it awaits ${awaited(wait)}${then}. You will not get its result. Tell the user so, and do not call it again.`;
  },
  joinedWithoutResult:
    'This same call has already been made. You will not get its result. Do not call it again.',
  leftToClient: 'This call was handed to the client, which has given no result.',
  oneClientCall:
    'This call was not made, as only one can be made at a time. Make it again if it is still needed.',
  withdrawn:
    'The user cancelled before this call had finished. Its outcome will follow. Do not call it again.',
  variablesTooLarge: 'The values from this result are too large to keep as variables.',
  noRoomForResult: 'The rest of this result was left out, because the results together are too large.',
  turnFailed: 'The turn failed before the result of this call could be read. Do not call it again.',
  oneMovePerStep: 'Only one transition or hand-off can be made at a time, and another was made first.',
  noQuery: 'Invalid arguments: "query" must be a text that says what the tool should do.',
  tooManySearches: (limit: number): string =>
    `This search was not made, as one reply can make only ${limit}. Make it again if it is still needed.`,
  searchFailed: 'The search failed. Try it again.',
  cannotGiveData: 'That agent cannot answer in the required form, so the conversation stays with you.',
  emptyReply:
    '[Not from the user. Your last reply was empty. Reply now, and do not repeat a call that has been made.]',
  rejectedCall: (reason: string): string =>
    `[Not from the user. Your last reply was refused, and no call was made. Correct it and reply again.]\n${reason}`,
  unfitAnswer: (answer: string, fault: string): string =>
    `[Not from the user. Your last answer was refused. Answer again, with only JSON that fits the schema.]\n${fault}\nYour answer was:\n${answer}`,
  moved: (state: string): string => `You are now in the state "${state}". Follow its instructions.`,
  handedOff: (agent: string): string =>
    `The conversation has been handed to "${agent}", which is now you. Follow your instructions.`,
  alreadySaid: (text: string): string => `The user has already been told this, so do not repeat it:\n${text}`,
  result: (tool: string, content: string): string =>
    `[Not from the user. The tool "${tool}" has finished, and this is its result.]\n${content}`,
  calledOnStart: (tool: string, note: string): string =>
    `[Not from the user. The tool "${tool}" was called when this conversation opened.]\n${note}`,
  speech: (tool: string, argumentsText: string, prompt: string): string =>
    `[Not from the user. The tool "${tool}" is now running with ${argumentsText}. Reply only with one short sentence to say to the user meanwhile.]\n${prompt}`,
} as const;

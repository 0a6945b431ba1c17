import { type Conversation, CreateConversation, GetConversation } from '#contracts';
import { stringifyJson } from '#json';
import type { ServerEvent } from '../client/api';
import type { Work } from '../client/client-command';
import { CommandError, EXIT } from '../client/command-error';
import { type VariableOptions, variablesOf } from '../client/input';
import { print, printToStderr, write } from '../client/printing';
import { ConversationProgress } from './conversation-progress';
import { Dialogue } from './dialogue';
import { Keyboard } from './keyboard';
import { Transcript } from './transcript';

export const chat: Work<VariableOptions & { conversation?: string; user?: string }> = async (
  api,
  options,
  ...args
) => {
  const { conversation: id, user, json } = options;
  const [agent, message] = id ? [undefined, ...args] : args;
  if (id ? args.length > 1 : !agent) {
    throw new CommandError('invalid_request', 'Name either an agent or a --conversation.');
  }
  const variables = variablesOf(options);
  const conversation = id
    ? await api.request<Conversation>(GetConversation, { params: { id } })
    : await api.request<Conversation>(CreateConversation, { body: { agent, user, variables, wait: false } });
  if (id && user !== undefined && user !== conversation.user) {
    throw new CommandError('conflict', "--user is not this conversation's user, who never changes.");
  }
  if (!json) printToStderr(`Conversation ${conversation.id}`);

  // Following the conversation, and not each turn, also shows the turns that background results start.
  const leaving = new AbortController();
  const follow = (onOpen: () => void): AsyncIterable<ServerEvent> =>
    api.follow(conversation.id, id ? conversation.last_event_id : 0, leaving.signal, onOpen);
  const transcript = new Transcript({ say: write, note: printToStderr });
  const keyboard = new Keyboard(() => dialogue.interrupt());
  const progress = new ConversationProgress(follow, (event: ServerEvent) => {
    keyboard.stepAside();
    if (json) print(stringifyJson(event));
    else transcript.show(event.name, event.data);
    if (event.name === 'turn.finished' || event.name.startsWith('call.')) keyboard.stepBack();
  });
  const dialogue: Dialogue = new Dialogue(api, conversation.id, progress, keyboard);

  try {
    // Deltas are not replayed, so no turn starts before the event stream is open.
    await progress.until(() => progress.isOpen);
    const opening = id ? undefined : conversation.opening_turn_id;
    let code = opening ? await dialogue.settle(opening) : EXIT.done;
    // Variables go with the first turn only, as later ones would undo what tools have set.
    let update = id ? variables : undefined;
    const goesOn = (): boolean => !progress.hasEnded && (code === EXIT.done || keyboard.isInteractive);
    while (goesOn()) {
      const input = message ?? (await keyboard.ask('> '));
      if (input === undefined) break;
      if (message === undefined && input.trim() === '') continue;
      code = await dialogue.say(input, update);
      update = undefined;
      if (message !== undefined) break;
    }
    return code;
  } finally {
    transcript.endLine();
    keyboard.close();
    leaving.abort();
  }
};

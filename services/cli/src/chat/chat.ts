import { access, constants, mkdir } from 'node:fs/promises';
import { type Call, type Conversation, CreateConversation, GetConversation } from '#contracts';
import { stringifyJson } from '#json';
import { chosenVersionOf, type VersionOptions } from '../client/agent-versions';
import type { ServerEvent } from '../client/api';
import type { Work } from '../client/client-command';
import { CommandError, EXIT } from '../client/command-error';
import { onFile, type VariableOptions, variablesOf } from '../client/input';
import { print, printToStderr, write } from '../client/printing';
import { Attachments } from './attachments';
import { ConversationProgress } from './conversation-progress';
import { Dialogue } from './dialogue';
import { FileSaver } from './file-saver';
import { Keyboard } from './keyboard';
import { Transcript } from './transcript';

interface ChatOptions extends VariableOptions, VersionOptions {
  conversation?: string;
  user?: string;
  attach?: string[];
  saveFiles?: string;
}

const ATTACH_LINE = /^\/attach\s+(.+)$/;

export const chat: Work<ChatOptions> = async (api, options, ...args) => {
  const { conversation: id, user, json } = options;
  const [agent, message] = id ? [undefined, ...args] : args;
  if (id ? args.length > 1 : !agent) {
    throw new CommandError('invalid_request', 'Name either an agent or a --conversation.');
  }
  if (id && (options.draft || options.agentVersion)) {
    throw new CommandError(
      'invalid_request',
      'A version is chosen when a conversation opens. Name an agent.',
    );
  }
  const variables = variablesOf(options);
  const { attach = [], saveFiles } = options;
  // Before the conversation is opened, since that may already run tools.
  for (const path of attach) await onFile(path, () => access(path, constants.R_OK));
  if (saveFiles) await onFile(saveFiles, () => mkdir(saveFiles, { recursive: true }));
  const agent_version = agent && (await chosenVersionOf(api, agent, options));
  const conversation = id
    ? await api.request<Conversation>(GetConversation, { params: { id } })
    : await api.request<Conversation>(CreateConversation, {
        body: { agent, agent_version, user, variables, wait: false },
      });
  if (id && user !== undefined && user !== conversation.user) {
    throw new CommandError('conflict', "--user is not this conversation's user, who never changes.");
  }
  if (!json) printToStderr(`Conversation ${conversation.id}`);
  if (!json && agent_version)
    printToStderr(`This is version ${agent_version} of ${agent}. Its calls are real.`);

  const attachments = new Attachments(api, conversation.user);
  for (const path of attach) await attachments.add(path);
  const saver = saveFiles === undefined ? undefined : new FileSaver(api, saveFiles);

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
    if (event.name === 'call.finished') saver?.saveFilesOf(event.data as unknown as Call);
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
      // Only a person's line is a command. Piped text must not be able to send a file from this machine.
      const typedPath =
        message === undefined && keyboard.isInteractive && ATTACH_LINE.exec(input.trim())?.[1];
      if (typedPath) {
        await attachments.addTyped(typedPath);
        continue;
      }
      code = await dialogue.say(attachments.sendWith(input), update);
      update = undefined;
      if (message !== undefined) break;
    }
    const hasSavedAll = (await saver?.finished()) ?? true;
    return code === EXIT.done && !hasSavedAll ? EXIT.failed : code;
  } finally {
    transcript.endLine();
    keyboard.close();
    leaving.abort();
  }
};

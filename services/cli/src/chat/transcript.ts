import { type Call, filesIn, type StopReason, type Turn } from '#contracts';
import { isJsonObject, type JsonObject, stringifyJson, textOf } from '#json';
import { connectionText, failureText, fileText } from '../calls/call-text';
import { excerpt } from '../client/printing';

const NOTE_CHARS = 200;

const STOP_NOTES: Partial<Record<StopReason, string>> = {
  max_steps: '! The turn stopped at max_steps',
  length: "! The answer was cut off at the model's token limit",
  refusal: "! The model, or its provider's filter, declined to answer",
};

export interface Page {
  /** Part of what the agent says. */
  say(text: string): void;
  /** A line about what happens meanwhile. */
  note(line: string): void;
}

/** Turns a conversation's events into text, as they come. */
export class Transcript {
  /** What has been shown of the running turn's output. */
  private shown = '';
  private isLineOpen = false;

  constructor(private readonly page: Page) {}

  show(name: string, data: JsonObject): void {
    if (name === 'text.delta') this.say(data.text as string);
    else if (name === 'text.reset') this.reset(data.output as string | undefined);
    else if (name === 'turn.finished') this.finish(data as unknown as Turn);
    else this.note(noteFor(name, data));
    if (name === 'call.finished') for (const file of filesIn(data.output)) this.note(`   ${fileText(file)}`);
  }

  endLine(): void {
    if (this.isLineOpen) this.page.say('\n');
    this.isLineOpen = false;
  }

  private say(text: string): void {
    this.shown += text;
    const visible = (this.isLineOpen ? text : text.replace(/^\s*\n/, '')).replaceAll('\r', '');
    if (visible === '') return;
    this.page.say(visible);
    this.isLineOpen = true;
  }

  private reset(standing = ''): void {
    if (this.shown !== standing) this.note('! That text was cut short');
    this.shown = standing;
  }

  /** Deltas can be lost, and the turn's output is always whole. */
  private finish({ output, status, error, stop_reason, model, skipped_models = [] }: Turn): void {
    if (output.startsWith(this.shown)) this.say(output.slice(this.shown.length));
    else if (output.trim() !== this.shown.trim() && output !== '') {
      this.note('! The whole answer follows');
      this.say(output);
    }
    this.endLine();
    this.shown = '';
    for (const skipped of skipped_models)
      this.note(`! The model ${skipped.model} was passed over (${failureText(skipped.error)})`);
    if (skipped_models.length > 0 && model) this.note(`=> model ${model}`);
    if (status !== 'completed')
      this.note(
        `! The turn ${status === 'failed' ? 'failed' : 'was cancelled'}${error ? ` (${failureText(error)})` : ''}`,
      );
    else if (stop_reason) this.note(STOP_NOTES[stop_reason]);
  }

  private note(line: string | undefined): void {
    if (line === undefined) return;
    this.endLine();
    this.page.note(`  ${line}`);
  }
}

function noteFor(name: string, data: JsonObject): string | undefined {
  const brief = (value: unknown): string => excerpt(String(value), NOTE_CHARS);
  const call = data as unknown as Call;
  switch (name) {
    case 'speech':
      return `(${brief(data.text)})`;
    case 'call.started':
      return `-> ${brief(call.tool)} ${brief(stringifyJson(call.arguments))}${call.repairs ? ' (repaired)' : ''}`;
    case 'call.awaiting_approval':
      // Shown in full, because the user approves or rejects the call by it.
      return `?  ${brief(call.tool)} awaits approval: ${stringifyJson(call.arguments)}`;
    case 'call.awaiting_connection':
      return `?  ${brief(call.tool)} awaits a connection. ${connectionText(call)}`;
    case 'call.finished':
      return `<- ${brief(call.tool)} ${call.status}${outcomeOf(call)}`;
    case 'tools.found': {
      const tools = brief((data.tools as string[]).join(', ') || 'nothing');
      return data.query === undefined
        ? `=> offered ${tools}`
        : `=> searched "${brief(data.query)}", and found ${tools}`;
    }
    case 'state.changed':
      return `=> state ${brief(data.state)}`;
    case 'agent.changed':
      return `=> agent ${brief(data.agent)}`;
    case 'conversation.ended':
      return `=> the conversation has ended (${brief(data.reason)})`;
    default:
      return undefined;
  }
}

function outcomeOf({ error, output }: Call): string {
  if (error) return ` (${failureText(error)})`;
  // A file has a line of its own.
  if (isJsonObject(output) && Object.keys(output).join() === 'file' && filesIn(output).length > 0) return '';
  return output === null ? '' : ` ${excerpt(textOf(output), NOTE_CHARS)}`;
}

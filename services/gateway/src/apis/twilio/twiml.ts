import { create, type XMLElement } from 'xmlbuilder';
import { PHONE_LINE_DEFAULTS, type PhoneLine } from '#contracts';
import { parametersOf, type Resumption } from './relay-protocol';

export interface Session {
  socketUrl: string;
  actionUrl: string;
  resumption?: Resumption;
}

export function connect(line: PhoneLine, { socketUrl, actionUrl, resumption }: Session): string {
  const relay = response().ele('Connect', { action: actionUrl }).ele('ConversationRelay', {
    url: socketUrl,
    language: line.language,
    voice: line.voice,
    ttsProvider: line.tts_provider,
    transcriptionProvider: line.transcription_provider,
    speechModel: line.speech_model,
    hints: line.hints,
    interruptSensitivity: line.interrupt_sensitivity,
    dtmfDetection: true,
    reportInputDuringAgentSpeech: 'any',
    partialPrompts: true,
    events: 'speaker-events tokens-played',
  });
  for (const [name, value] of Object.entries(resumption ? parametersOf(resumption) : {})) {
    relay.ele('Parameter', { name, value });
  }
  return relay.end();
}

/** Dials the number, or hangs up without one. */
export function leave(number?: string): string {
  return withLeaving(response(), number);
}

export function rejectCall(line: PhoneLine): string {
  const message = line.unavailable_message ?? PHONE_LINE_DEFAULTS.unavailable_message;
  const apology = response().ele('Say', { language: line.language }, message).up();
  return withLeaving(apology, line.fallback_number);
}

function withLeaving(root: XMLElement, number: string | undefined): string {
  if (number === undefined) return root.ele('Hangup').end();
  const noun = /^sips?:/i.test(number) ? 'Sip' : 'Number';
  return root.ele('Dial').ele(noun).txt(number).end();
}

function response(): XMLElement {
  return create('Response', { encoding: 'UTF-8', invalidCharReplacement: '' });
}

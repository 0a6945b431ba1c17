import { type CallRecord, type RenderCallForModel, type ReplyOf, TOOL_DEFAULTS } from '#contracts';
import { type Json, type Steps, textOf } from '#json';
import { modelViewOf, userViewOf } from '#visibility';
import { synthesize, withRepeatNote } from './synthesize';

/** A call that has ended, for a model that has no history with us. */
export function* renderForModel(record: CallRecord): Steps<ReplyOf<typeof RenderCallForModel>> {
  const { history_text, model_content, files } = (yield* synthesize(record)).synthesis;
  const text = history_text === undefined ? model_content : withRepeatNote(record.call, history_text);
  return { text, output: yield* shownOutput(record), files };
}

function* shownOutput(record: CallRecord): Steps<Json | undefined> {
  const { call, result, outputs, lacks_output } = record;
  if (call.status !== 'succeeded' || result?.type === 'template' || lacks_output) return undefined;
  const output = yield* (yield* modelViewOf(record, yield* userViewOf(record))).output();
  const maxChars = outputs?.max_chars ?? TOOL_DEFAULTS.max_chars;
  return outputs?.schema || textOf(output).length <= maxChars ? output : undefined;
}

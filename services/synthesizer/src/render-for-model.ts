import { type CallRecord, type RenderCallForModel, type ReplyOf, TOOL_DEFAULTS } from '#contracts';
import { type Json, type Steps, textOf } from '#json';
import { type ModelView, modelViewOf, userViewOf } from '#visibility';
import { synthesizeFrom, withRepeatNote } from './synthesize';

/** A call that has ended, for a model that has no history with us. */
export function* renderForModel(record: CallRecord): Steps<ReplyOf<typeof RenderCallForModel>> {
  const userView = yield* userViewOf(record);
  const view = yield* modelViewOf(record, userView);
  const { history_text, model_content, files } = (yield* synthesizeFrom(record, userView, view)).synthesis;
  const text = history_text === undefined ? model_content : withRepeatNote(record.call, history_text);
  return { text, output: yield* shownOutput(record, view), files };
}

function* shownOutput(record: CallRecord, view: ModelView): Steps<Json | undefined> {
  const { call, result, outputs, lacks_output } = record;
  if (call.status !== 'succeeded' || result?.type === 'template' || lacks_output) return undefined;
  const output = yield* view.output();
  const maxChars = outputs?.max_chars ?? TOOL_DEFAULTS.max_chars;
  return outputs?.schema || textOf(output).length <= maxChars ? output : undefined;
}

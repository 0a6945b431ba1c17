import type { ToolbusEvent } from './events';

/** A turn's text, piece by piece. Yielded text cannot be withdrawn, so after a reset it waits for the final output. */
export async function* textPieces(events: AsyncIterable<ToolbusEvent>): AsyncGenerator<string> {
  let said = '';
  let isLive = true;
  for await (const event of events) {
    if (event.name === 'text.reset') isLive = false;
    else if (event.name === 'text.delta' && isLive) {
      said += event.data.text;
      yield event.data.text;
    } else if (event.name === 'turn.finished') {
      const { output } = event.data;
      if (said.startsWith(output)) return;
      yield output.startsWith(said) ? output.slice(said.length) : `\n\n${output}`;
    }
  }
}

import { Transcript } from './transcript';

function notesFor(name: string, data): string[] {
  const notes: string[] = [];
  new Transcript({ say: () => undefined, note: (line) => notes.push(line.trim()) }).show(name, data);
  return notes;
}

const turn = { output: 'Your total is 1', status: 'completed', model: 'backup' };

test.each([
  ['answer', []],
  ['length', [expect.stringContaining('cut off')]],
  ['refusal', [expect.stringContaining('declined')]],
])('a turn that ends with %s is noted as %j', (stop_reason, notes) => {
  expect(notesFor('turn.finished', { ...turn, stop_reason })).toEqual(notes);
});

test('a fallback and a repair are noted', () => {
  const skipped_models = [{ model: 'main', error: { code: 'model_error', message: 'Overloaded' } }];
  expect(notesFor('turn.finished', { ...turn, skipped_models })).toEqual([
    '! The model main was passed over (model_error: Overloaded)',
    '=> model backup',
  ]);
  const call = { tool: 'pay', arguments: { total: 1 }, repairs: [{ path: 'total', message: '' }] };
  expect(notesFor('call.started', call)).toEqual(['-> pay {"total":1} (repaired)']);
});

import { parametersOfForm } from './form-parameters';

test('each field that is left out or changed has a note', () => {
  const notes: string[] = [];
  const form = [
    { select: { variable: 'size', options: [1, '2'], default: '2', required: true } },
    { json_object: { variable: 'extra', json_schema: '{' } },
    { file: { variable: 'photo' } },
    { external_data_tool: { variable: 'weather' } },
    { 'text-input': { variable: 'callback_url' } },
    { paragraph: {} },
  ];
  expect(parametersOfForm(form as any, true, notes)).toEqual({
    type: 'object',
    properties: { size: { type: 'string', enum: ['1', '2'] }, extra: { type: 'object' } },
    required: ['size'],
  });
  const subjects = ['"size"', '"extra"', '"photo"', '"weather"', '"callback_url"', 'no variable'];
  expect(notes).toEqual(subjects.map((subject) => expect.stringContaining(subject)));
});

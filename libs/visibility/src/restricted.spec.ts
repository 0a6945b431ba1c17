import {
  combine,
  derive,
  fillRestrictedText,
  hiddenValuesIn,
  hideEchoes,
  visibleToModel,
} from './restricted';
import { restrictVariables } from './variables';

const scope = combine([
  ['vars', restrictVariables({ name: 'Kim', pin: 'PIN-31415' }, { hidden_variables: ['pin'] })],
  ['nodes', combine([['find', hideEchoes({ note: 'Sent PIN-31415' }, [{ value: 'PIN-31415' }])]])],
]);

test('a hidden value stays hidden through nesting, copying and filling', () => {
  const copy = derive(scope, (values) => [values, values]);
  expect(JSON.stringify(copy.full)).toContain('PIN-31415');
  expect(JSON.stringify(visibleToModel(copy))).not.toContain('PIN-31415');
  expect(fillRestrictedText('{vars.name} {vars.pin} {nodes.find.note} {vars.unset}', scope)).toEqual({
    full: 'Kim PIN-31415 Sent PIN-31415 {vars.unset}',
    visible: 'Kim [hidden] Sent [hidden] {vars.unset}',
  });
});

test('the hidden values that a template inserts are named, and no others', () => {
  expect(hiddenValuesIn({ who: '{vars.name}', all: '{vars}' }, scope)).toEqual([
    { name: 'pin', value: 'PIN-31415' },
  ]);
});

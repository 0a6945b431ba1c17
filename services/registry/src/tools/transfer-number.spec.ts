import { checkTransferNumber } from './transfer-number';

test.each([
  ...['+12025550123', '+1 (202) 555-0123', '(202) 555.0123', '0', '911', '*98', 'tel:+12025550123'],
  ...['+12025550123;ext=12', '202-555-0123 x12', '+12025550123,,12#', 'sip:desk@pbx.example;transport=tls'],
  ...['SIPS:pbx.example', '{vars.desk}', '+47{vars.local}', 'sip:{vars.desk}@pbx.example'],
])('%s can be dialled', (number) => {
  expect(() => checkTransferNumber(number, 'number')).not.toThrow();
});

test.each([
  'abc',
  ' ',
  '+',
  '+1',
  '555-CALL',
  '12+34',
  'sip:',
  'sip:a b',
  '{desk}',
  '1'.repeat(18),
  'a@b.example',
])('"%s" cannot', (number) => {
  expect(() => checkTransferNumber(number, 'number')).toThrow('number must be a phone number');
});

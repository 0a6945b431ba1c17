import fc from 'fast-check';
import { parseJson, stringifyJson } from '#json';
import { redactor } from '#placeholders';

describe('redactor', () => {
  it.each([
    'a/b "é"&+',
    'a/b \\"é\\"&+',
    'a\\/b \\"\\u00e9\\"&+',
    'a/b \\"é\\"\\u0026+',
    'a%2Fb%20%22%C3%A9%22%26%2B',
    'a%2fb+%22%c3%a9%22%26%2b',
    'a/b%20%22%C3%A9%22%26%2B',
  ])('finds %s', (echo) => expect(redactor(['a/b "é"&+']).text(`<${echo}>`)).toBe('<[redacted]>'));

  it('finds any secret, raw or encoded', () => {
    const encodings = fc.constantFrom(String, encodeURIComponent, (text) =>
      JSON.stringify(text).slice(1, -1),
    );
    const property = fc.property(fc.string({ unit: 'binary' }), encodings, (tail, encode) => {
      expect(redactor([`sk-${tail}`]).text(`é${encode(`sk-${tail}`)}`)).toBe('é[redacted]');
    });
    fc.assert(property, { seed: 1 });
  });

  it('leaves no part of secrets that overlap, and does not redact its own marker', () => {
    expect(redactor(['abcd', 'cdef', 'red', '']).text('abcdef red')).toBe('[redacted] [redacted]');
  });

  it('finds a credential without its scheme', () => {
    expect(redactor(['Bearer sk-1\n']).text('Bad token sk-1')).toBe('Bad token [redacted]');
  });

  it('covers keys and numbers, and keeps the rest exact', () => {
    const value = parseJson('{"sk-1":["sk-1",55102],"2":7300000000000000123}');
    expect(stringifyJson(redactor(['sk-1', '55102']).json(value))).toBe(
      '{"[redacted]":["[redacted]","[redacted]"],"2":7300000000000000123}',
    );
  });
});

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import asyncApiSchema from '@asyncapi/specs/schemas/3.0.0-without-$id.json';
import { OPERATIONS } from '#contracts';
import { PROJECT_ROOT } from '#testing';
import { asyncApiDocument } from '../nats/asyncapi-document';
import { generatedFiles } from './generated-files';

const { files, goStamp, breaks } = generatedFiles();

test('no change to the contracts breaks a gRPC client', () => {
  expect(breaks).toEqual([]);
});

test.each([...Object.entries(files), [goStamp.path, goStamp.text]])('%s is current', (path, text) => {
  const isCurrent = readFileSync(join(PROJECT_ROOT, path), 'utf8') === text;
  expect(isCurrent ? 'current' : 'stale: run `npm run generate`').toBe('current');
});

test('no operation gives one name to two of its values', () => {
  for (const { id, params, query, body } of OPERATIONS) {
    const fields = [params, query, body].flatMap((part) => Object.entries<any>(part?.properties ?? {}));
    const names = fields.filter(([, field]) => !field.readOnly).map(([name]) => name);
    expect([id, names]).toEqual([id, [...new Set(names)]]);
  }
});

test("the AsyncAPI document passes the specification's schema, and its references resolve", () => {
  const text = JSON.stringify(asyncApiDocument(OPERATIONS));
  const document = JSON.parse(text);
  const ajv = new Ajv({ strict: false, validateFormats: false, meta: false, validateSchema: false });
  expect(ajv.validate(asyncApiSchema, document) ? [] : ajv.errors).toEqual([]);
  expect(ajv.validate(asyncApiSchema, { ...document, operations: { a: { action: 'ask' } } })).toBe(false);
  const references = [...text.matchAll(/"\$ref":"#\/([^"]+)"/g)].map((match) => match[1]!);
  expect(references.length).toBeGreaterThan(OPERATIONS.length);
  expect(references.filter((path) => !path.split('/').reduce((part, key) => part?.[key], document))).toEqual(
    [],
  );
});

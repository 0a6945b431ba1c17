import { Type } from '@sinclair/typebox';
import type { JsonObject } from '#json';

export const OutputSchema = Type.Unsafe<JsonObject>({
  type: 'object',
  description: 'A JSON Schema. The answer is then JSON that fits it',
});

import { Closed, ModelName } from '../../shapes';
import type { Builtin } from './builtin';

export const code = {
  write_code: {
    description: 'Write code for a task, or change the code that you give. Nothing is run or tested.',
    parameters: {
      type: 'object',
      properties: {
        task: { type: 'string', minLength: 1, description: 'What the code must do, or what to change in it' },
        language: { type: 'string', maxLength: 100, description: 'Such as Python or SQL' },
        code: { type: 'string', description: 'The code to change, if there is any' },
      },
      required: ['task'],
    },
    config: Closed({ model: ModelName }),
    idempotent: true,
    outputs: {
      schema: {
        type: 'object',
        properties: {
          code: { type: 'string' },
          language: { type: ['string', 'null'] },
          explanation: { type: 'string' },
        },
        required: ['code', 'language', 'explanation'],
      },
    },
  },
} satisfies Record<string, Builtin>;

import { type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../limits';
import { AnyObject, Choice, Closed, Count, ModelName } from '../shapes';
import { defineDefinitionOperations, ignoredVersionFields, versionFields } from './definition-operations';
import { Headers } from './targets';

export const DEFAULT_PATIENCE_MS = 60_000;

export const ProviderName = Choice(['openai-compatible', 'openai', 'anthropic', 'scripted']);
export type ProviderName = Static<typeof ProviderName>;

export const Price = Closed(
  {
    input_micros_per_million_tokens: Count,
    output_micros_per_million_tokens: Count,
    /** Each defaults to the price of other input. */
    cache_read_micros_per_million_tokens: Type.Optional(Count),
    cache_write_micros_per_million_tokens: Type.Optional(Count),
  },
  { description: 'Whole micro-units of money: 3 dollars a million tokens is 3000000' },
);
export type Price = Static<typeof Price>;

/** The `options` of the `scripted` provider. */
export const ScriptedOptions = Closed({
  replies: Type.Array(
    Closed({
      text: Type.Optional(Type.String()),
      calls: Type.Optional(Type.Array(Closed({ name: Type.String(), arguments: Type.Optional(AnyObject) }))),
    }),
    { minItems: 1, description: "A conversation's nth generation gets the nth reply; the list then repeats" },
  ),
});
export type ScriptedOptions = Static<typeof ScriptedOptions>;

const modelFields = {
  provider: ProviderName,
  model: Type.String({ minLength: 1, maxLength: 256, description: "The provider's name for the model" }),
  base_url: Type.Optional(Type.String({ maxLength: 2048 })),
  api_key: Type.Optional(Type.String({ minLength: 1, maxLength: 16_384 })),
  headers: Type.Optional(Headers),
  options: Type.Optional(AnyObject),
  context_tokens: Type.Optional(Type.Integer({ minimum: 1, maximum: 100_000_000 })),
  price: Type.Optional(Price),
  fallbacks: Type.Optional(
    Type.Array(ModelName, {
      maxItems: LIMITS.fallbacksPerModel,
      description: 'The models to ask, in order, while this one is unavailable',
    }),
  ),
  patience_ms: Type.Optional(
    Type.Integer({
      minimum: 0,
      maximum: 3_600_000,
      default: DEFAULT_PATIENCE_MS,
      description: 'How long an outage is waited out before a turn fails',
    }),
  ),
  accepts: Type.Optional(
    Type.Array(
      Type.String({
        pattern: '^(\\*/\\*|[\\w.+-]{1,127}/(\\*|[\\w.+-]{1,127}))$',
        description: 'a media type, such as "application/pdf" or "image/*"',
      }),
      { maxItems: 64, description: 'The files that it is sent. Of others it gets a note' },
    ),
  ),
  repair: Type.Optional(
    Type.Boolean({
      default: false,
      description: "Correct the model's arguments where only one reading fits the schema",
    }),
  ),
};

export const ModelInput = Closed({ ...modelFields, ...ignoredVersionFields }, { title: 'ModelInput' });
export type ModelInput = Static<typeof ModelInput>;

export const Model = Type.Object({ name: ModelName, ...versionFields, ...modelFields }, { title: 'Model' });
export type Model = Static<typeof Model>;

export const ModelOperations = defineDefinitionOperations('model', ModelName, ModelInput, Model);

import { type Static, Type } from '@sinclair/typebox';
import { defineOperation } from '../operation';
import { AnyJson, AnyObject, Closed } from '../shapes';
import { ToolExample, toolFields } from './tools';

const { parameters, examples, inputs, outputs, result } = toolFields;

export const ToolPreviewInput = Closed({
  parameters,
  examples,
  inputs,
  outputs,
  result,
  sample: Type.Optional(
    Closed(
      { arguments: Type.Optional(AnyObject), variables: Type.Optional(AnyObject), output: AnyJson },
      { description: 'A call that has succeeded. Its arguments are those after defaults' },
    ),
  ),
});
export type ToolPreviewInput = Static<typeof ToolPreviewInput>;

export const ToolPreview = Type.Object(
  {
    errors: Type.Array(Type.Object({ field: Type.String(), message: Type.String() }), {
      description: 'Why saving would be refused. With any, the other fields are left out',
    }),
    parameters: Type.Optional(AnyObject),
    visible_parameters: Type.Optional(AnyObject),
    visible_examples: Type.Optional(Type.Array(ToolExample)),
    model_content: Type.Optional(Type.String({ description: "The sample's tool message" })),
    text: Type.Optional(Type.String({ description: "The sample's direct or template result" })),
    variables: Type.Optional(AnyObject),
  },
  { title: 'ToolPreview' },
);
export type ToolPreview = Static<typeof ToolPreview>;

/** The owner checks the settings, and the gateway adds what becomes of the sample. */
export const CreateToolPreview = defineOperation({
  id: 'tool_previews.create',
  summary: "Show what a model and a user would see with a tool's settings. Nothing is saved or called",
  method: 'POST',
  path: '/v1/tool-previews',
  owner: 'registry',
  access: ['define', 'read'],
  body: ToolPreviewInput,
  response: ToolPreview,
});

import type { Inputs, Placement } from '#contracts';
import { type Json, type JsonObject, objectOf } from '#json';
import { connectionNamesIn, secretNamesIn } from '#placeholders';
import { Unsupported } from '../converting/source';
import { plainName, UniqueNames } from '../converting/unique-names';

/** The longest name of a parameter that every model provider takes. */
const MAX_NAME_CHARS = 64;

/** Gathers a tool's parameters. Of two with one name, the later gets its place as a prefix. */
export class ArgumentList {
  private readonly names = new UniqueNames(MAX_NAME_CHARS);
  private readonly properties: [string, Json][] = [];
  private readonly required: string[] = [];
  private readonly placed: [string, Placement][] = [];
  private readonly hidden: [string, Inputs[string]][] = [];

  /** Each argument that models know by another name than it is sent under. */
  readonly renamed: string[] = [];

  /** Gives the name that the model knows it by. */
  add(wireName: string, schema: Json, isRequired: boolean, placement: Placement): string {
    if (secretNamesIn(wireName).length > 0)
      throw new Unsupported(`The name "${wireName}" reads as a secret.`);
    if (connectionNamesIn(wireName).length > 0)
      throw new Unsupported(`The name "${wireName}" reads as a connection.`);
    const plain = plainName(wireName) || 'value';
    const name = this.names.take(plain, `${placement.in}_${plain}`);
    if (name !== wireName) this.renamed.push(`${wireName} as ${name}`);
    this.properties.push([name, schema]);
    if (isRequired) this.required.push(name);
    const full = name === wireName ? placement : { ...placement, name: wireName };
    const isImplied = (full.in === 'body' || full.in === 'path') && Object.keys(full).length === 1;
    if (!isImplied) this.placed.push([name, full]);
    return name;
  }

  /** The argument that is the whole body, which the target's `body` names. */
  addWholeBody(schema: Json, isRequired: boolean): string {
    const name = this.names.take('body', 'request_body');
    this.properties.push([name, schema]);
    if (isRequired) this.required.push(name);
    return name;
  }

  /** Gives an argument a value that no model is asked for. */
  hide(name: string, value: Json): void {
    this.hidden.push([name, { default: value, visible: false }]);
  }

  inputs(): Inputs | undefined {
    return this.hidden.length > 0 ? Object.fromEntries(this.hidden) : undefined;
  }

  schema(additionalProperties: Json | undefined): JsonObject {
    return {
      type: 'object',
      properties: objectOf(this.properties),
      required: this.required,
      ...(additionalProperties !== undefined && { additionalProperties }),
    };
  }

  placements(): Record<string, Placement> | undefined {
    return this.placed.length > 0 ? Object.fromEntries(this.placed) : undefined;
  }
}

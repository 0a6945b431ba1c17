import { KindGuard, type TSchema, Type } from '@sinclair/typebox';
import { type Field, type FieldType, type Message, pascalCase, type Scalar, snakeCase } from './messages';
import {
  alwaysHasValue,
  choicesOf,
  identityOf,
  isFreeForm,
  isOneShape,
  propertiesOf,
  refusesEmptyText,
  variantsOf,
} from './schema-forms';

import * as contracts from '#contracts';

const SCALARS: Record<string, Scalar> = {
  string: 'string',
  boolean: 'bool',
  integer: 'int64',
  number: 'double',
};
const UNION_MEMBERS: Record<string, string> = { string: 'text', boolean: 'flag', object: 'object' };

/** Turns JSON Schemas into messages. One is named by its title, else as `#contracts` exports it, else by its place. */
export class MessageCatalog {
  readonly messages = new Map<string, Message>();
  private readonly shared = new Map<unknown, Message>();
  private readonly exportedNames = new Map(
    Object.entries<unknown>(contracts)
      .toSorted(([a], [b]) => (a < b ? 1 : -1))
      .flatMap(([name, value]) => (KindGuard.IsSchema(value) ? [[identityOf(value), name] as const] : [])),
  );

  /** A message with the fields of all these objects. */
  define(name: string, objects: TSchema[], comment?: string): Message {
    const keys = new Set(objects.flatMap((object) => Object.keys(propertiesOf(object))));
    const fields = [...keys].flatMap((key) => {
      const uses = objects.map((object) => propertiesOf(object)[key]);
      const schemas = [...new Set(uses)].filter((use) => use !== undefined && !use.readOnly) as TSchema[];
      if (schemas.length === 0) return [];
      if (schemas.every(isContent)) return this.textBesideParts(name, key);
      return this.fieldOf(name, key, schemas, uses.every(alwaysHasValue));
    });
    return this.add({ name, comment, fields, retiredNumbers: [] });
  }

  private nameOf(schema: TSchema): string | undefined {
    const identity = identityOf(schema);
    return schema.title ?? (identity ? this.exportedNames.get(identity) : undefined);
  }

  /**
   * A proto field has one type. This one is a text, and a list goes in `parts` beside it. A turn may have no `input`,
   * but a message always has its `content`, so an empty one is a value.
   */
  private textBesideParts(owner: string, key: string): Field {
    return this.fieldOf(owner, key, [Type.String()], key === 'content');
  }

  private fieldOf(owner: string, key: string, schemas: TSchema[], isRequired: boolean): Field {
    const variants = schemas.flatMap(variantsOf);
    const isList = variants.every(({ type }) => type === 'array') && !schemas.some(emptyListIsAValue);
    const values = isList ? variants.map(({ items = {} }) => items as TSchema) : schemas;
    const type = this.typeOf(owner + pascalCase(snakeCase(key)), values.map(widened));
    const field = { key, type, isRequired, comment: commentOn(schemas), number: 0 };
    if (type === 'json') return { ...field, name: `${snakeCase(key)}_json` };
    // An empty `user` must arrive and be refused: as an absent one, it would widen a key or a list to everyone.
    const keepsEmptyText = key === 'user' || !variants.every(refusesEmptyText);
    const zeroIsAValue = typeof type === 'string' && !isRequired && keepsEmptyText;
    return {
      ...field,
      name: snakeCase(key),
      label: isList ? 'repeated' : zeroIsAValue ? 'optional' : undefined,
    };
  }

  private typeOf(place: string, schemas: TSchema[]): FieldType {
    const variants = schemas.flatMap(variantsOf);
    const types = [...new Set(variants.map(({ type }) => type as string))];
    if (variants.some(isFreeForm) || types.includes('array') || types.length === 0) return 'json';
    if (variants.every(({ contentEncoding }) => contentEncoding === 'base64')) return 'bytes';
    if (types.length === 1 && types[0] !== 'object') return SCALARS[types[0]!]!;
    if (!types.every((type) => UNION_MEMBERS[type])) return 'json';

    const named = [schemas, variants]
      .filter(isOneShape)
      .map(([first]) => first!)
      .find((one) => this.nameOf(one));
    const known = named && this.shared.get(identityOf(named));
    if (known) return known;
    const wanted = named && this.nameOf(named);
    const name = wanted && !this.messages.has(wanted) ? wanted : place;
    const message =
      types.length === 1 ? this.define(name, variants) : this.defineUnion(name, variants, types);
    if (named) this.shared.set(identityOf(named), message);
    return message;
  }

  private defineUnion(name: string, variants: TSchema[], types: string[]): Message {
    const fields = types.map((type) => {
      const schemas = variants.filter((variant) => variant.type === type);
      return { ...this.fieldOf(name, UNION_MEMBERS[type]!, schemas, true), key: type };
    });
    return this.add({ name, fields, isUnion: true, retiredNumbers: [] });
  }

  private add(message: Message): Message {
    if (this.messages.has(message.name))
      throw new Error(`Two shapes are named ${message.name}. Give one a title.`);
    this.messages.set(message.name, message);
    return message;
  }
}

/** An agent's entries may be patterns and others may not, but released clients know one message for both. */
const ANY_TOOL_ENTRY = { ...contracts.AgentState.properties.tools.items, title: 'ToolEntry' };

function widened(schema: TSchema): TSchema {
  const isToolEntry = [ANY_TOOL_ENTRY, contracts.ToolEntry].map(identityOf).includes(identityOf(schema));
  return isToolEntry ? ANY_TOOL_ENTRY : schema;
}

/** A repeated field cannot tell an empty list from none, so such a list travels as JSON. */
function emptyListIsAValue(schema: TSchema): boolean {
  return schema === contracts.Expectation.properties.calls;
}

function isContent(schema: TSchema): boolean {
  return identityOf(schema) === identityOf(contracts.Content);
}

function commentOn(schemas: TSchema[]): string | undefined {
  const variants = schemas.flatMap(variantsOf);
  const choices = new Set(variants.flatMap((variant) => choicesOf(variant) ?? []));
  const { description, default: fallback } = schemas.length === 1 ? schemas[0]! : ({} as TSchema);
  const sentences = [
    !description?.startsWith('1 to ') && description,
    choices.size > 0 && `One of: ${[...choices].join(', ')}`,
    fallback !== undefined && `Default: ${fallback}`,
  ];
  return sentences.filter(Boolean).join('. ') || undefined;
}

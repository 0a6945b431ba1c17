/** Moves each schema that has a title to `components.schemas`, so that generated clients name it once. */
export class SchemaComponents {
  readonly named: Record<string, object> = {};

  use(schema: unknown): unknown {
    if (Array.isArray(schema)) return schema.map((item) => this.use(item));
    if (typeof schema !== 'object' || schema === null) return schema;
    // OpenAPI's discriminator chooses among references only. The variants' constant `type` says the same.
    const entries = Object.entries(schema).filter(([keyword]) => keyword !== 'discriminator');
    const copy = Object.fromEntries(entries.map(([keyword, value]) => [keyword, this.use(value)]));
    if (typeof copy.title !== 'string') return copy;
    this.named[copy.title] = copy;
    return { $ref: `#/components/schemas/${copy.title}` };
  }
}

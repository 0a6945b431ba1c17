// Finds the changes between two OpenAPI or AsyncAPI documents that could break a client. A request must accept
// all that it did. A reply must keep its fields and their types, and may gain fields and enum values.
const { isDeepStrictEqual } = require('node:util');

const UPPER_BOUNDS = ['maximum', 'exclusiveMaximum', 'maxLength', 'maxItems', 'maxProperties'];
const LOWER_BOUNDS = ['minimum', 'exclusiveMinimum', 'minLength', 'minItems', 'minProperties'];

/** Compares parts of two documents, and follows each one's references. */
class Comparison {
  /** Pairs that are being compared further up, which ends the descent into a recursive schema. */
  open = [];

  constructor(before, after) {
    this.documents = [before, after];
  }

  resolve(part, side) {
    if (!part?.$ref) return part;
    const steps = part.$ref.split('/').slice(1);
    return this.resolve(
      steps.reduce((parent, step) => parent?.[step], this.documents[side]),
      side,
    );
  }

  /** Compares each entry of `before` with its namesake in `after`. */
  entries(before, after, place, compare) {
    return Object.entries(before ?? {}).flatMap(([name, was]) => {
      const [at, now] = [`${place} ${name}`.trim(), this.resolve(after?.[name], 1)];
      return now === undefined ? [`${at} is gone`] : compare(this.resolve(was, 0), now, at);
    });
  }

  /** `direction` is 'request' or 'reply'. */
  schemas(before, after, place, direction) {
    const [was, now] = [this.resolve(before, 0) ?? {}, this.resolve(after, 1) ?? {}];
    if (this.open.some(([a, b]) => a === was && b === now)) return [];
    this.open.push([was, now]);
    const isUnion = [was, now].some((schema) => schema.anyOf ?? schema.oneOf);
    const breaks = isUnion ? this.unions(was, now, place, direction) : this.plain(was, now, place, direction);
    this.open.pop();
    return breaks;
  }

  unions(was, now, place, direction) {
    const choicesOf = (schema) => schema.anyOf ?? schema.oneOf ?? [schema];
    const isNull = ({ type }) => type === 'null';
    const breaks = choicesOf(was).flatMap((choice) => {
      const results = choicesOf(now).map((other) => this.schemas(choice, other, place, direction));
      return results.sort((a, b) => a.length - b.length)[0];
    });
    const gainsNull = direction === 'reply' && choicesOf(now).some(isNull) && !choicesOf(was).some(isNull);
    return gainsNull ? [...breaks, `${place} can now be null`] : breaks;
  }

  plain(was, now, place, direction) {
    const changed = (keyword) => !isDeepStrictEqual(was[keyword], now[keyword]);
    const lacking = (all = [], some = []) => all.filter((item) => !some.includes(item));
    const faults = [];
    if (direction === 'request') {
      const narrowed = [
        ...['type', 'const', 'pattern', 'format'].filter((keyword) => keyword in now && changed(keyword)),
        ...UPPER_BOUNDS.filter((keyword) => now[keyword] < (was[keyword] ?? Infinity)),
        ...LOWER_BOUNDS.filter((keyword) => now[keyword] > (was[keyword] ?? -Infinity)),
        ...(now.enum && !was.enum ? ['enum'] : []),
        ...(now.additionalProperties === false && changed('additionalProperties')
          ? ['additionalProperties']
          : []),
        ...('default' in was && changed('default') ? ['default'] : []),
      ];
      faults.push(...narrowed.map((keyword) => `has another ${keyword}`));
      faults.push(...lacking(now.required, was.required).map((name) => `now requires ${name}`));
    } else {
      const altered = ['type', 'const', 'format'].filter((keyword) => keyword in was && changed(keyword));
      faults.push(...altered.map((keyword) => `has another ${keyword}`));
      faults.push(...lacking(was.required, now.required).map((name) => `may now lack ${name}`));
    }
    if (now.enum) faults.push(...lacking(was.enum, now.enum).map((value) => `has lost the value ${value}`));

    const descend = (a, b, at) => this.schemas(a, b, at, direction);
    const nested = ['items', 'additionalProperties'].filter((keyword) => typeof was[keyword] === 'object');
    return [
      ...faults.map((fault) => `${place} ${fault}`),
      ...['properties', 'patternProperties', 'allOf'].flatMap((keyword) =>
        this.entries(was[keyword], now[keyword], place, descend),
      ),
      ...nested.flatMap((keyword) => descend(was[keyword], now[keyword] || {}, `${place} ${keyword}`)),
    ];
  }

  /** Of a request's body or a response. */
  contents(was, now, place, direction) {
    return this.entries(was?.content, now?.content, place, (a, b, at) =>
      this.schemas(a.schema, b.schema, at, direction),
    );
  }

  /** An operation's parameters, as the schema of one object. */
  parametersOf({ parameters = [] }, side) {
    const all = parameters.map((parameter) => this.resolve(parameter, side));
    const nameOf = (parameter) => `${parameter.in}.${parameter.name}`;
    return {
      properties: Object.fromEntries(all.map((parameter) => [nameOf(parameter), parameter.schema ?? {}])),
      required: all.filter(({ required }) => required).map(nameOf),
    };
  }

  operations(was, now, place) {
    const needsBody = now.requestBody?.required && !was.requestBody?.required;
    return [
      ...(was.operationId === now.operationId ? [] : [`${place} has another operationId`]),
      ...(needsBody ? [`${place} now requires a body`] : []),
      ...this.schemas(this.parametersOf(was, 0), this.parametersOf(now, 1), place, 'request'),
      ...this.contents(was.requestBody, now.requestBody, place, 'request'),
      ...this.entries(was.responses, now.responses, place, (a, b, at) => this.contents(a, b, at, 'reply')),
    ];
  }
}

function openApiBreaks(before, after) {
  const compare = new Comparison(before, after);
  return [
    // Generated clients name their types after these.
    ...compare.entries(before.components?.schemas, after.components?.schemas, 'schema', () => []),
    ...compare.entries(before.paths, after.paths, '', (was, now, path) =>
      compare.entries(was, now, path, (a, b, at) => compare.operations(a, b, at)),
    ),
  ];
}

function asyncApiBreaks(before, after) {
  const compare = new Comparison(before, after);
  return compare.entries(before.channels, after.channels, '', (was, now, channel) => {
    // The channel without an address is the client's inbox.
    const direction = was.address ? 'request' : 'reply';
    return [
      ...(was.address === now.address ? [] : [`${channel} has another subject`]),
      ...compare.entries(was.messages, now.messages, channel, (a, b, at) =>
        ['headers', 'payload'].flatMap((part) =>
          compare.schemas(a[part], b[part], `${at} ${part}`, direction),
        ),
      ),
    ];
  });
}

module.exports = { asyncApiBreaks, openApiBreaks };

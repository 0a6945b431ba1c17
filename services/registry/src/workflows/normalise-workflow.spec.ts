import type { WorkflowInput } from '#contracts';
import { checkPaths } from './check-paths';
import { normaliseWorkflow } from './normalise-workflow';

const closed = (properties: object) => ({ type: 'object', properties, additionalProperties: false });
const text = { type: 'string' };
const rows = { type: 'array', items: closed({ name: text }) };

const EARLIER = [
  { id: 'text', model: 'm', prompt: 'Go' },
  { id: 'data', model: 'm', prompt: 'Go', output_schema: closed({ category: text, rows }) },
  { id: 'open', model: 'm', prompt: 'Go', output_schema: { type: 'object', properties: { category: text } } },
  { id: 'agent', agent: 'a', prompt: 'Go' },
  { id: 'tool', tool: 't' },
  { id: 'pause', wait: { ms: 1 } },
  { id: 'texts', model: 'm', prompt: '{item.name}', for_each: '{input.rows}' },
  { id: 'calls', tool: 't', for_each: '{vars.list}' },
];

function save(node: object, output?: string): void {
  const nodes = [...EARLIER, { id: 'last', ...node }];
  const input = { parameters: closed({ rows, day: text }), nodes, output } as WorkflowInput;
  checkPaths(normaliseWorkflow(input), 'flow');
}

const reading = (value: string, fields: object = {}) => ({ tool: 't', arguments: { value }, ...fields });
const overRows = { for_each: '{nodes.data.rows}' };

test.each<[object, string, string]>([
  [{ tool: 't', wait: { ms: 1 } }, '', 'exactly one of tool, model, agent and wait'],
  [{ tool: 't', for_each: 'all of {input.rows}' }, '.for_each', 'one placeholder'],
  [{ tool: 't', for_each: '{item.rows}' }, '.for_each', 'call another workflow'],
  [{ tool: 't', for_each: '{rows}' }, '.for_each', 'never a list'],
  [{ tool: 't', for_each: '{nodes.nobody}' }, '', 'names the node "nobody"'],
  [{ tool: 't', concurrency: 2 }, '.concurrency', 'for_each'],
  [{ wait: { ms: 1 }, for_each: '{input.rows}' }, '.for_each', 'for a wait'],
  [{ wait: { ms: 1 }, prompt: 'Go' }, '.prompt', 'for a wait'],
  [{ wait: {} }, '.wait', 'exactly one of ms and until'],
  [{ wait: { ms: 1, until: '{input.day}' } }, '.wait', 'exactly one of ms and until'],
  [{ wait: { ms: '5 s' } }, '.wait.ms', 'whole number'],
  [{ wait: { ms: '{item}' } }, '.wait.ms', 'can only read'],
  [{ wait: { until: '2031-03-04T09:00:00' } }, '.wait.until', 'offset'],
  [{ wait: { until: '2031-02-30T09:00:00Z' } }, '.wait.until', 'exists'],
  [
    { tool: 't', when: { value: '{nodes.text.category}', matches: {} } },
    '.when.value',
    'give it an output_schema',
  ],
  [{ model: 'm', prompt: 'It is {nodes.text.category}.' }, '.prompt', 'give it an output_schema'],
  [{ wait: { until: '{nodes.text.at}' } }, '.wait.until', 'give it an output_schema'],
  [{ tool: 't', for_each: '{nodes.text}' }, '.for_each', 'give it an output_schema'],
  [reading('{nodes.texts[0].name}'), '.arguments', 'give it an output_schema'],
  [reading('{item.name}', { for_each: '{nodes.texts}' }), '.arguments', 'give it an output_schema'],
  [reading('{nodes.data.kind}'), '.arguments', 'output_schema of the node "data"'],
  [reading('{nodes.open.category.name}'), '.arguments', 'output_schema of the node "open"'],
  [reading('{nodes.calls.id}'), '.arguments', '{nodes.calls[0].id}'],
  [reading('{nodes.pause.until}'), '.arguments', 'is a wait'],
  [reading('{input.days}'), '.arguments', 'parameters rule that out'],
  [reading('{item.nmae}', overRows), '.arguments', 'items are those of {nodes.data.rows}'],
  [reading('{index.next}', overRows), '.arguments', 'is a number'],
  [{ tool: 't', for_each: '{nodes.data.category}' }, '.for_each', 'never be a list'],
  [{ tool: 't', for_each: '{input.day}' }, '.for_each', 'never be a list'],
  [{ tool: 't', for_each: '{nodes.pause}' }, '.for_each', 'is a wait'],
])('%j is refused', (node, field, cause) => {
  const errors = [{ field: `nodes[${EARLIER.length}]${field}`, message: expect.stringContaining(cause) }];
  expect(() => save(node)).toThrow(expect.objectContaining({ extras: { errors } }));
});

test.each<object>([
  reading('{nodes.text} {nodes.pause} {nodes.texts} {nodes.texts[3]} {nodes.calls[0].id}'),
  reading('{nodes.data.rows[0].name} {nodes.open.other} {nodes.agent.category} {nodes.tool.a.b}'),
  reading('{item.nmae} {index.next}'),
  reading('{item} {item.name} {index}', overRows),
  reading('{item.id}', { for_each: '{nodes.calls}' }),
  { tool: 't', for_each: '{nodes.agent}', concurrency: 1 },
  { wait: { ms: '{nodes.tool.delay}' }, when: { value: '{nodes.data.category}', matches: {} } },
  { wait: { until: '{input.day}T09:00:00+01:00' } },
  { wait: { until: '2031-03-04T09:00:00.5Z' } },
])('%j is accepted', (node) => {
  expect(() => save(node)).not.toThrow();
});

test('the output is checked too', () => {
  expect(() => save({ tool: 't' }, '{nodes.text.category}')).toThrow(/^output reads .*output_schema/);
});

test('a loop over its own output is a cycle', () => {
  expect(() => save({ tool: 't', for_each: '{nodes.last}' })).toThrow('last -> last');
});

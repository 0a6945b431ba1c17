import { parseJson, stringifyJson } from '#json';
import {
  connect,
  disconnect,
  freeId,
  OUTPUT,
  removeNode,
  renameNode,
  renamePath,
  type WorkflowBody,
} from './workflow-edits';

const chain: WorkflowBody = {
  nodes: [
    { id: 'a', tool: 't' },
    { id: 'b', tool: 't', arguments: { v: '{nodes.a.v}' } },
    { id: 'c', tool: 't', needs: ['b'] },
  ],
};

test('a new id reaches every placeholder, and changes nothing else', () => {
  const text = (id: string) =>
    `{"nodes":[{"id":"${id}","tool":"a"},{"id":"ab","tool":"t","needs":["${id}"],` +
    `"arguments":{"z":["{nodes.${id}[0]} {nodes.${id}}"],"10":7300000000000000123,"{nodes.a}":"{nodes.a b}"},` +
    `"when":{"value":"{nodes.${id}.ok}","matches":{"const":"{nodes.a}"}}},` +
    `{"id":"m","model":"a","prompt":"{nodes.ab.x} {nodes.${id}.x} nodes.a"}],"output":{"a":"{nodes.${id}}"}}`;
  expect(stringifyJson(renameNode(parseJson(text('a')) as WorkflowBody, 'a', 'first'))).toBe(text('first'));
});

test('an arrow is a need, unless it would close a cycle', () => {
  expect(connect(chain, 'a', 'c')).toMatchObject({ nodes: [{}, {}, { needs: ['b', 'a'] }] });
  expect(connect(chain, 'a', 'b')).toBe(chain);
  expect(connect(chain, 'c', 'a')).toContain('cycle');
  expect(connect(chain, 'a', 'a')).toContain('itself');
});

test('an arrow to the output never overwrites a mapping', () => {
  expect(connect(chain, 'a', OUTPUT)).toMatchObject({ output: '{nodes.a}' });
  expect(connect({ ...chain, output: { a: 1 } }, 'a', OUTPUT)).toMatchObject({
    output: { a: 1, a_2: '{nodes.a}' },
  });
  expect(connect({ ...chain, output: '{nodes.b}' }, 'a', OUTPUT)).toContain('one value');
});

test('only an arrow that no mapping makes can be removed', () => {
  expect(disconnect(chain, 'a', 'b')).toContain('b reads {nodes.a}');
  expect((disconnect(chain, 'b', 'c') as WorkflowBody).nodes[2]).toEqual({ id: 'c', tool: 't' });
  expect(removeNode(chain, 'b').nodes).toEqual([chain.nodes[0], { id: 'c', tool: 't' }]);
});

test("a tool's name becomes a valid id that is free", () => {
  expect([freeId(chain, 'a'), freeId(chain, 'crm.find'), freeId(chain, 'x'.repeat(128)).length]).toEqual([
    'a_2',
    'crm_find',
    60,
  ]);
});

test("a new name reaches a loop's list and a wait, and no longer name that starts alike", () => {
  const workflow = (name: string): WorkflowBody => ({
    nodes: [
      {
        id: 'a',
        tool: 't',
        for_each: `{input.${name}}`,
        arguments: { v: `{input.${name}[0]} {input.days}` },
      },
      { id: 'b', wait: { until: `{input.${name}.at}` } },
    ],
  });
  expect(renamePath(workflow('day'), 'input.day', 'input.when')).toEqual(workflow('when'));
});

import { ensureBuilt } from '#testing';
import { hook } from './hook';

beforeAll(ensureBuilt);

test.each(['#gone', '#Gone.method', '#LiveReplicas.gone'])(
  'a hook fails when the build has no %s',
  (name) => {
    expect(() => hook(`libs/bus/src/replicas/live-replicas${name}`, jest.fn())).toThrow(
      'has lost its target',
    );
  },
);

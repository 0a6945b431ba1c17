import { LiveReplicas } from './live-replicas';

function pass(replicas, ticks, ...heard) {
  let givenUp;
  for (let tick = 0; tick < ticks; tick++) {
    for (const id of heard) replicas.recordHeartbeat(id, true);
    givenUp = replicas.tick();
  }
  return givenUp;
}

const twoPicks = (replicas) => [replicas.pick(), replicas.pick()].sort();

describe('LiveReplicas', () => {
  let replicas;
  beforeEach(() => {
    replicas = new LiveReplicas();
    pass(replicas, 1, 'a', 'b');
  });

  it('picks nobody before it has heard anyone', () => {
    expect(new LiveReplicas().pick()).toBeUndefined();
  });

  it('lets replicas take turns', () => {
    expect(twoPicks(replicas)).toEqual(['a', 'b']);
  });

  it('avoids a silent replica before it gives up on it, and takes it back when it is heard', () => {
    expect(pass(replicas, 2, 'a')).toEqual([]);
    expect(twoPicks(replicas)).toEqual(['a', 'a']);
    expect(pass(replicas, 4, 'a')).toEqual(['b']);
    expect(pass(replicas, 1, 'a', 'b')).toEqual([]);
    expect(twoPicks(replicas)).toEqual(['a', 'b']);
  });

  it('gives up on nobody while no other replica could answer', () => {
    expect(pass(replicas, 20)).toEqual([]);
    expect(pass(replicas, 1, 'c')).toEqual(['a', 'b']);
  });

  it('sends nothing to a draining replica, but waits for its answers', () => {
    for (let tick = 0; tick < 20; tick++) {
      replicas.recordHeartbeat('b', false);
      expect(pass(replicas, 1, 'a')).toEqual([]);
    }
    expect(twoPicks(replicas)).toEqual(['a', 'a']);
  });

  it('forgets a replica that is long gone', () => {
    expect(pass(replicas, 120, 'a')).toEqual([]);
  });
});

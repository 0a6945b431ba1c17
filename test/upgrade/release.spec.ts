import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryDirectory } from '#testing';
import { canSharePackages, extractCommit } from './release';

const git = (cwd: string, ...args: string[]) =>
  execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
    cwd,
    encoding: 'utf8',
    stdio: 'pipe',
  }).trim();

/** A clone that has only the newest of two commits, and no tags. */
function shallowClone() {
  const home = temporaryDirectory().path;
  git(home, 'init', 'origin');
  const origin = join(home, 'origin');
  const [released] = ['released', 'later'].map((text) => {
    writeFileSync(join(origin, 'version'), text);
    git(origin, 'add', '.');
    git(origin, 'commit', '--no-gpg-sign', '-m', text);
    return git(origin, 'rev-parse', 'HEAD');
  });
  git(home, 'clone', '--depth=1', `file://${origin}`, 'clone');
  return { clone: join(home, 'clone'), released, folder: join(home, 'release') };
}

test.each(['2', '0'])('a shallow clone fetches the released commit over git protocol %s', (version) => {
  const { clone, released, folder } = shallowClone();
  git(clone, 'config', 'protocol.version', version);
  extractCommit(clone, released, folder);
  expect(readFileSync(join(folder, 'version'), 'utf8')).toBe('released');
});

test('a clone that cannot get the commit says what to do', () => {
  const { clone, released, folder } = shallowClone();
  git(clone, 'remote', 'remove', 'origin');
  expect(() => extractCommit(clone, released, folder)).toThrow('add a remote that has it');
  expect(existsSync(folder)).toBe(false);
});

test("the release shares the project's packages only while it would get its own versions", () => {
  const locking = (versions: Record<string, string>) => {
    const { path } = temporaryDirectory();
    const packages = Object.entries(versions).map(([name, version]) => [`node_modules/${name}`, { version }]);
    writeFileSync(
      join(path, 'package-lock.json'),
      JSON.stringify({ packages: Object.fromEntries(packages) }),
    );
    return path;
  };
  const release = locking({ pg: '8.0.0' });
  expect(canSharePackages(release, locking({ pg: '8.0.0', added: '1.0.0' }))).toBe(true);
  expect(canSharePackages(release, locking({ pg: '8.1.0' }))).toBe(false);
  expect(canSharePackages(release, locking({}))).toBe(false);
});

// Builds the last release under .cache, for the upgrade test and the benchmark.
const { execFileSync, spawnSync } = require('node:child_process');
const { existsSync, mkdirSync, readFileSync, renameSync, rmSync } = require('node:fs');
const { join } = require('node:path');
const { exclusively } = require('../../scripts/bootstrap/exclusively');
const { ROOT, say } = require('../../scripts/bootstrap/project');

const RELEASE_COMMIT = 'a5b7aded081a69d5dded54f3f24510c5d27e7abf';

/** Resolves to the folder of the built release, which has no console. */
async function prepareRelease() {
  const folder = join(ROOT, '.cache', `release-${RELEASE_COMMIT.slice(0, 7)}`);
  await exclusively(folder, () => {
    if (!existsSync(folder)) extractCommit(ROOT, RELEASE_COMMIT, folder);
    const { installPackages, packagesAreCurrent } = require(join(folder, 'scripts/bootstrap/packages'));
    if (!packagesAreCurrent() && !canSharePackages(folder, ROOT)) installPackages();
    const { build, buildIsCurrent } = require(join(folder, 'scripts/bootstrap/compiled'));
    if (!buildIsCurrent()) build();
  });
  return folder;
}

/** Writes a commit's files to a new folder, after fetching the commit if the clone lacks it. */
function extractCommit(clone, commit, folder) {
  const git = (...args) => spawnSync('git', args, { cwd: clone, encoding: 'utf8' });
  const isPresent = () => git('cat-file', '-e', `${commit}^{commit}`).status === 0;
  const isShallow = git('rev-parse', '--is-shallow-repository').stdout?.trim() === 'true';
  for (const remote of git('remote').stdout?.match(/\S+/g) ?? []) {
    if (isPresent()) break;
    say(`Fetching the release from ${remote}...`);
    git('fetch', '--no-tags', ...(isShallow ? ['--depth=1'] : []), remote, commit);
    // Some servers give out only what a branch leads to.
    if (isShallow && !isPresent()) git('fetch', '--no-tags', '--unshallow', remote);
  }
  if (!isPresent()) {
    throw new Error(
      `The released commit ${commit} is not in this clone, and no remote gave it. ` +
        'Run this in a git clone with the full history, or add a remote that has it.',
    );
  }
  const partial = `${folder}.partial`;
  rmSync(partial, { recursive: true, force: true });
  mkdirSync(partial, { recursive: true });
  const archive = execFileSync('git', ['archive', commit], { cwd: clone, maxBuffer: Infinity });
  execFileSync('tar', ['-x', '-C', partial], { input: archive });
  renameSync(partial, folder);
}

/** Node looks for packages in parent folders, so the release needs none of its own while ours are the same. */
function canSharePackages(release, project) {
  const locked = (root) => JSON.parse(readFileSync(join(root, 'package-lock.json'), 'utf8')).packages;
  const ours = locked(project);
  return Object.entries(locked(release)).every(
    ([path, { version }]) => path === '' || ours[path]?.version === version,
  );
}

module.exports = { canSharePackages, extractCommit, prepareRelease };

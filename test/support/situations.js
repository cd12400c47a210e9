import { spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { suite } from 'uvu';
import { Scene } from './scene.js';

/** A command that succeeds where the thing is to be had. */
const PROBES = {
  bubblewrap: 'bwrap --unshare-all --ro-bind / / --proc /proc true',
  overlays: 'bwrap --unshare-all --ro-bind / / --overlay-src /usr/share --tmp-overlay /mnt true',
  'recent-git': 'recent-git --version',
  node12: 'node12 --version',
  node24: 'node24 --version',
  tox: 'tox --version',
  socat: 'socat -V',
  ripgrep: 'rg --version',
  pytest: 'python3 -m pytest --version',
  xdist: '/usr/bin/python3 -m pytest -n0 --version',
  rerunfailures: '/usr/bin/python3 -m pytest --reruns 1 --version',
  postgresql: 'test -d /usr/lib/postgresql',
  redis: 'redis-server --version',
  go: 'go version',
  cargo: 'cargo --version',
  maven: 'test -d /usr/share/maven-repo/org/apache/maven/plugins/maven-surefire-plugin/2.22.3',
  gradle: 'which gradle',
  cmake: 'cmake --version',
  compiler: 'c++ --version',
  'clang-format': 'clang-format --version',
  actionlint: 'actionlint -version',
  cosign: 'cosign version',
  'git-crypt': 'git-crypt --version',
  'git-lfs': 'git lfs version',
  'pre-commit': 'pre-commit --version',
  lefthook: 'lefthook version',
  uv: 'uv --version',
  'loopback-only': 'printenv GATE_TEST_OFFLINE',
  bun: 'bun --version',
  poetry: 'poetry --version',
  mvn: 'mvn --version',
  gitea: 'gitea --version',
  act: 'which act',
  chromium: 'which chromium',
  busybox: 'busybox true',
  pnpm: 'pnpm --version',
  yarn: 'yarn --version',
  'ssh-keygen': 'which ssh-keygen',
  script: 'script --version',
  registry: 'npm view picomatch name --fetch-retries=0 --fetch-timeout=10000',
};

const known = new Map();

const succeeds = (program, ...args) => spawnSync(program, args, { stdio: 'ignore' }).status === 0;

/** One that can make an editable install without a network. */
export const pythonForVenvs = () =>
  ['python3', '/usr/bin/python3'].find((python) =>
    succeeds(python, '-c', 'import setuptools, pip, pytest, venv, wheel'),
  );

function isMissing(need) {
  if (!known.has(need)) known.set(need, need === 'venv' ? !pythonForVenvs() : !succeeds(...PROBES[need].split(' ')));
  return known.get(need);
}

/** A uvu suite whose tests each get a scene of their own. `test.needs(...)` skips by name what can't run here. */
export function situations(title) {
  const uvu = suite(title);
  // GATE_TEST_ONLY picks tests by a part of their name.
  const test = (name, body) =>
    name.includes(process.env.GATE_TEST_ONLY ?? '') &&
    uvu(name, async () => {
      const scene = new Scene();
      try {
        await body(scene);
      } finally {
        scene.dispose();
      }
    });
  test.needs =
    (...needs) =>
    (name, body) => {
      const missing = needs.filter(isMissing);
      if (missing.length === 0) return test(name, body);
      console.log(`Skipped: ${name} (needs ${missing.join(', ')})`);
      return uvu.skip(name, body);
    };
  /** For what takes long and seldom breaks: only `npm run test:all` runs it. */
  test.slow = (...needs) => (process.env.GATE_TEST_ALL ? test.needs(...needs) : () => {});
  test.each = (table, body) => {
    for (const [name, row] of Object.entries(table)) test(name, (scene) => body(scene, row));
  };
  test.run = uvu.run;
  return test;
}

export async function until(condition, what) {
  for (let tries = 0; !condition(); tries++) {
    if (tries > 6000) throw new Error(`gave up waiting for ${what}`);
    await sleep(20);
  }
}

/** A process that has ended, but that nobody has reaped yet, is not alive. */
export const isAlive = (pid) =>
  /^[^Z]/.test(spawnSync('ps', ['-o', 'stat=', '-p', `${Number(pid)}`], { encoding: 'utf8' }).stdout.trim());

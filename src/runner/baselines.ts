import { readdirSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { crypto } from '../core/crypto.js';
import { GATE_VERSION } from '../core/generated/version.js';
import type { ObservedRun } from '../core/runs/run.js';
import { recallValue, rememberValue } from '../system/cache.js';
import type { Variables } from '../system/environment.js';
import { ifPresent, ifReadable } from '../system/files.js';
import { stampOf } from '../system/fingerprint.js';
import type { CheckoutOptions } from './checkout/checkout.js';
import { originOf } from './dependencies/link.js';

const MAX_KEPT = 20;
/** Writing out more would take more memory than all the runs do. */
const MAX_TESTS = 200_000;
const MAX_AGE_MS = 24 * 3_600_000;

/** Tools write these while they run, and no test's outcome depends on them. */
const CACHE_FOLDER = /\/(\.cache|\.vite|\.vite-temp|__pycache__)(\/|$)/;

/** The results of trees that this machine has tested. A damaged or missing entry costs a run, and nothing else. */
export class Baselines {
  /** `machineKey` leaves out the target's own install, since a compiler knows when a package has changed. */
  private constructor(
    readonly machineKey: string,
    private readonly installKey: string | undefined,
  ) {}

  /** The keys hold all that a run sees besides its tree. `sandbox` is its name, and `env` what commands get. */
  static open(
    { repository, settings, mainCheckout, linked }: CheckoutOptions,
    sandbox: string,
    env: Variables,
  ): Baselines {
    const hash = crypto()
      .createHash('sha256')
      .update(JSON.stringify([GATE_VERSION, settings, mainCheckout, sandbox, env]));
    const isUsers = (path: string) => originOf(mainCheckout, linked, path) === mainCheckout;
    const [folders, files] = [linked.folders.filter(isUsers), linked.files.filter(isUsers)];
    for (const file of files) hash.update(`${file} ${statSync(join(mainCheckout, file)).ctimeMs}\n`);
    for (const folder of folders) hash.update(`${folder} ${stampOf(join(mainCheckout, folder), CACHE_FOLDER)}\n`);
    // Installing, removing or upgrading a program or a package changes the time of the folder that holds it.
    for (const folder of toolchainFolders(env))
      hash.update(`${folder} ${ifReadable(() => statSync(folder))?.ctimeMs}\n`);
    // A submodule is filled only if the main checkout has it.
    hash.update(`${ifPresent(() => readdirSync(join(repository.paths.commonDir, 'modules')))}`);
    return new Baselines(hash.digest('hex'), linked.installed?.key);
  }

  recall(tree: string, command: string): ObservedRun | undefined {
    const run = recallValue<ObservedRun>('runs', [this.machineKey, this.installKey, tree, command], MAX_AGE_MS);
    return run && { ...run, role: 'baseline', remembered: true };
  }

  remember(run: ObservedRun): void {
    if (run.tests.length > MAX_TESTS || run.narrowed || run.outcome.ending !== 'complete' || run.leftovers.length > 0)
      return;
    rememberValue('runs', [this.machineKey, this.installKey, run.treeId, run.command], run, MAX_KEPT);
  }
}

function toolchainFolders(env: Variables): string[] {
  const inside = (folder: string) => (ifReadable(() => readdirSync(folder)) ?? []).map((name) => join(folder, name));
  const onPath = (env.PATH ?? '').split(delimiter).filter(isAbsolute);
  const versions = [
    ...inside(join(env.PYENV_ROOT ?? join(homedir(), '.pyenv'), 'versions')),
    ...inside(join(env.RUSTUP_HOME ?? join(homedir(), '.rustup'), 'toolchains')),
  ];
  const prefixes = new Set([...onPath.map((folder) => dirname(folder)), join(homedir(), '.local'), ...versions]);
  const libraries = [...prefixes]
    .flatMap((prefix) => inside(join(prefix, 'lib')))
    .filter((folder) => /\/(python[\d.]*|node_modules)$/.test(folder));
  const packages = libraries.flatMap((folder) => [
    folder,
    join(folder, 'site-packages'),
    join(folder, 'dist-packages'),
  ]);
  return [...onPath, ...versions.map((version) => join(version, 'bin')), ...packages];
}

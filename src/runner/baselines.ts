import { lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { crypto } from '../core/crypto.js';
import { GATE_VERSION } from '../core/generated/version.js';
import { sha256 } from '../core/objects/ids.js';
import type { ObservedRun } from '../core/runs/session.js';
import type { Variables } from '../system/environment.js';
import { entriesBelow, ifPresent } from '../system/files.js';
import { userFolder } from '../system/user-folders.js';
import type { CheckoutOptions } from './checkout/checkout.js';
import { pathsToLink } from './dependencies/link.js';

const MAX_KEPT = 20;
const MAX_AGE_MS = 24 * 3_600_000;

/** Tools write these while they run, and no test's outcome depends on them. */
const CACHE_FOLDER = /\/(\.cache|\.vite|\.vite-temp|__pycache__)(\/|$)/;

export const cacheFolder = () => userFolder('cache', 'gate');
const baselinesFolder = () => join(cacheFolder(), 'baselines');

/** The results of trees that this machine has tested. A damaged or missing entry costs a run, and nothing else. */
export class Baselines {
  private constructor(private readonly surroundings: string) {}

  /** The key holds all that a run sees besides its tree. `sandbox` is its name, and `env` what commands get. */
  static async open(
    { repository, contract, mainCheckout }: CheckoutOptions,
    sandbox: string,
    env: Variables,
  ): Promise<Baselines> {
    const { folders, files } = await pathsToLink({ request: repository.request, globs: contract.link, mainCheckout });
    const hash = crypto()
      .createHash('sha256')
      .update(JSON.stringify([GATE_VERSION, contract, mainCheckout, sandbox, env]));
    for (const file of files) hash.update(`${file} ${statSync(join(mainCheckout, file)).ctimeMs}\n`);
    for (const folder of folders) {
      for (const { parentPath, name } of entriesBelow(join(mainCheckout, folder))) {
        const file = join(parentPath, name);
        const stats = CACHE_FOLDER.test(file.slice(mainCheckout.length))
          ? undefined
          : lstatSync(file, { throwIfNoEntry: false });
        if (stats && !stats.isDirectory()) hash.update(`${file} ${stats.size} ${stats.ctimeMs}\n`);
      }
    }
    // Installing, removing or upgrading a program or a package changes the time of the folder that holds it.
    for (const folder of toolchainFolders(env))
      hash.update(`${folder} ${ifPresent(() => statSync(folder))?.ctimeMs}\n`);
    // A submodule is filled only if the main checkout has it.
    hash.update(`${ifPresent(() => readdirSync(join(repository.paths.commonDir, 'modules')))}`);
    return new Baselines(hash.digest('hex'));
  }

  recall(tree: string, command: string): ObservedRun | undefined {
    const file = this.fileFor(tree, command);
    try {
      if (Date.now() - statSync(file).mtimeMs > MAX_AGE_MS) return undefined;
      // gzip's checksum catches damage.
      const { name, run } = JSON.parse(gunzipSync(readFileSync(file)).toString());
      return name === basename(file) ? { ...run, role: 'baseline', remembered: true } : undefined;
    } catch {
      return undefined;
    }
  }

  remember(run: ObservedRun): void {
    if (run.narrowed || run.timedOut || run.leftovers.length > 0 || run.results?.gaps.length !== 0) return;
    const file = this.fileFor(run.tree, run.command);
    try {
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      writeFileSync(file, gzipSync(JSON.stringify({ name: basename(file), run })));
      const kept = readdirSync(dirname(file)).map((name) => join(dirname(file), name));
      for (const old of kept.sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs).slice(MAX_KEPT)) rmSync(old);
    } catch {
      // A full or read-only cache folder is no reason to refuse a change.
    }
  }

  private fileFor(tree: string, command: string): string {
    return join(baselinesFolder(), `${sha256(JSON.stringify([this.surroundings, tree, command]))}.json.gz`);
  }
}

function toolchainFolders(env: Variables): string[] {
  const inside = (folder: string) => (ifPresent(() => readdirSync(folder)) ?? []).map((name) => join(folder, name));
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

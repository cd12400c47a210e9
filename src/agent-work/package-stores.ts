// Where package managers keep their downloads. An agent must write there to add a dependency, and what it writes must
// not reach the user's projects or the gate's own runs.
import { existsSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Variables } from '../system/environment.js';
import { textIfPresent } from '../system/files.js';
import { userFolder } from '../system/user-folders.js';

/** npm, Yarn 1, pip, uv, Poetry and Gradle use the cache folders, which the sandbox replaces anyway. */
export function packageStores(mainCheckout: string): string[] {
  const { CARGO_HOME = join(homedir(), '.cargo'), GOPATH = join(homedir(), 'go'), GOMODCACHE } = process.env;
  return [
    ...['registry', 'git'].map((name) => join(CARGO_HOME, name)),
    ...[join(GOPATH, 'pkg'), GOMODCACHE ?? []].flat(),
    ...['.m2/repository', '.m2/wrapper', '.yarn/berry', '.bun/install'].map((name) => join(homedir(), name)),
    pnpmStore(mainCheckout),
  ];
}

/** What is missing can't be mounted, nor made in a folder that is read-only. */
export function makeMissingStores(mainCheckout: string): void {
  for (const store of packageStores(mainCheckout))
    if (!existsSync(store) && existsSync(dirname(store))) mkdirSync(store);
}

/** In the sandbox pnpm can't link from its store, so it would choose another, and then refuse the installed modules. */
export function storeVariables(mainCheckout: string, usesPnpm: boolean): Variables {
  const store = pnpmStore(mainCheckout);
  const place = existsSync(store) ? store : '/tmp/pnpm-store';
  return usesPnpm ? { npm_config_store_dir: place, pnpm_config_store_dir: place } : {};
}

function pnpmStore(mainCheckout: string): string {
  const installed = textIfPresent(join(mainCheckout, 'node_modules/.modules.yaml')) ?? '';
  const recorded = /^ *"?storeDir"?: *["']?(\/.*)\/v\d+["']?,?$/m.exec(installed)?.[1];
  return recorded ?? join(process.env.PNPM_HOME || userFolder('data', 'pnpm'), 'store');
}

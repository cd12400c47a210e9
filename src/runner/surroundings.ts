// What one command gets: its folder, its variables, and what a sandbox lets it reach.

import { mkdirSync, statSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { refusal } from '../core/findings.js';
import type { Role } from '../core/runs/session.js';
import { commandEnvironment, type Variables } from '../system/environment.js';
import { ifPresent, isInside, realLocation } from '../system/files.js';
import { cacheFolder } from './baselines.js';
import type { Checkout, CheckoutOptions } from './checkout/checkout.js';
import { movePaths } from './dependencies/relink.js';
import { hostPolicy } from './sandbox/host-paths.js';
import type { SandboxPolicy } from './sandbox/sandbox.js';

export interface CommandSituation extends CheckoutOptions {
  role: Role;
  checkout: Checkout;
  /** It runs on the change's own dependencies. */
  usesInstall: boolean;
  isSandboxed: boolean;
  /** Lasts for all the runs of one job. */
  buildCache: string;
}

export const downloads = (role: Role) => role === 'setup' || role === 'install';

const hasNetwork = ({ role, contract }: CommandSituation) => downloads(role) || contract.network;

export function workingFolder({ checkout: { path }, contract: { cwd = '' } }: CommandSituation): string {
  const folder = resolve(path, cwd);
  if (ifPresent(() => statSync(folder))?.isDirectory() && isInside(path, realLocation(folder))) return folder;
  throw refusal('setup-failed', 'the tested tree has no folder where the contract runs its commands', {
    path: cwd,
    hint: 'correct "cwd" in the contract.',
  });
}

/** With a cache of its own, each run would compile Go's standard library, or fetch Gradle, again. */
function buildCacheVariable({ contract: { results }, isSandboxed }: CommandSituation): string | undefined {
  return results === 'go' ? 'GOCACHE' : results === 'gradle' && isSandboxed ? 'GRADLE_USER_HOME' : undefined;
}

/** What led to the main checkout, such as an activated venv on PATH, leads to this one. */
export function variablesFor(situation: CommandSituation): Variables {
  const { contract, mainCheckout, checkout, usesInstall, buildCache } = situation;
  const env = commandEnvironment(contract.env, { network: hasNetwork(situation) });
  for (const [name, value] of Object.entries(env)) {
    if (name !== 'HOME') env[name] = movePaths(value, mainCheckout, checkout.path);
  }
  // pnpm would put its store in the checkout, since the throwaway home is another mount.
  if (usesInstall && contract.install?.run.some((command) => command.includes('pnpm')))
    env.npm_config_store_dir = env.pnpm_config_store_dir = '~/.pnpm-store';
  if (checkout.pythonFolder) env.PYTHONPATH = [checkout.pythonFolder, env.PYTHONPATH].filter(Boolean).join(delimiter);
  const cacheVariable = buildCacheVariable(situation);
  if (cacheVariable) {
    mkdirSync(buildCache, { recursive: true });
    env[cacheVariable] ??= buildCache;
  }
  return env;
}

/** Setup runs the target's code, so it may write the checkout's .git. It and the install read registry settings. */
export function sandboxPolicyFor(situation: CommandSituation, env: Variables, tmp: string): SandboxPolicy {
  const { role, checkout, repository, contract, worktrees, keyFiles } = situation;
  // Downloads go to the throwaway home, where the user's read-only caches would be in their way.
  const host = hostPolicy(env, {
    registrySettings: downloads(role),
    packageCaches: contract.setup.length === 0 && !situation.usesInstall,
    network: hasNetwork(situation),
  });
  return {
    ...host,
    writable: [checkout.path, ...(buildCacheVariable(situation) ? [situation.buildCache] : [])],
    readOnly: role === 'setup' ? [] : [join(checkout.path, '.git')],
    home: checkout.home,
    tmp,
    hiddenFolders: [...host.hiddenFolders, repository.paths.commonDir, cacheFolder(), ...worktrees],
    hiddenFiles: [...host.hiddenFiles, ...keyFiles],
    readable: [...host.readable, ...checkout.readable, ...(checkout.pythonFolder ? [checkout.pythonFolder] : [])],
  };
}

// What one command gets: its folder, its variables, and what a sandbox lets it extra.

import { statSync } from 'node:fs';
import { delimiter, isAbsolute, join, resolve } from 'node:path';
import { refusal } from '../core/findings.js';
import type { Role } from '../core/runs/run.js';
import { cacheFolder } from '../system/cache.js';
import { commandEnvironment, type Variables } from '../system/environment.js';
import type { BuildFolder } from './build-cache.js';

import type { Checkout, CheckoutOptions } from './checkout/checkout.js';
import { movePaths } from './dependencies/relink.js';
import { hostPolicy } from './sandbox/host-paths.js';
import type { SandboxPolicy } from './sandbox/sandbox.js';

export interface CommandContext extends CheckoutOptions {
  role: Role;
  checkout: Checkout;
  /** It runs on the change's own dependencies. */
  usesInstall: boolean;

  /** This run's own copy of what the target's code has built. */
  build?: BuildFolder;
}

const PNPM_FILES = ['pnpm-lock.yaml', 'pnpm-workspace.yaml'];

export const downloads = (role: Role) => role === 'setup' || role === 'install';

const hasNetwork = ({ role, settings }: CommandContext) => downloads(role) || settings.network;

export function workingFolder({ checkout, settings: { cwd = '' } }: CommandContext): string {
  if (checkout.hasFolder(cwd)) return resolve(checkout.path, cwd);
  throw refusal('setup-failed', 'the tested tree has no folder where the contract runs its commands', {
    path: cwd,
    hint: 'correct "cwd" in the contract. gate can\'t test a change that moves or deletes a whole project.',
  });
}

/** What led to the main checkout, such as an activated venv on PATH, leads to this one. */
export function variablesFor(context: CommandContext): Variables {
  const { settings, mainCheckout, checkout, usesInstall, build } = context;
  const env = commandEnvironment(settings.env, { network: hasNetwork(context) });
  for (const [name, value] of Object.entries(env)) {
    if (name !== 'HOME') env[name] = movePaths(value, mainCheckout, checkout.path);
  }
  env.PWD = workingFolder(context);
  // pnpm would reinstall before each script, because the folder has moved. npm warns of a setting that it does not know.
  if (['', settings.cwd ?? ''].some((folder) => PNPM_FILES.some((file) => checkout.locate(join(folder, file)))))
    env.npm_config_verify_deps_before_run = 'false';
  // pnpm would put its store in the checkout, since the throwaway home is another mount.
  if (usesInstall && settings.install?.run.some((command) => command.includes('pnpm')))
    env.npm_config_store_dir = env.pnpm_config_store_dir = '~/.pnpm-store';
  if (checkout.pythonFolder) env.PYTHONPATH = [checkout.pythonFolder, env.PYTHONPATH].filter(Boolean).join(delimiter);
  if (build?.variable) env[build.variable] ??= build.mountPoint;
  return env;
}

/** The checkout's .git is a throwaway one, but what an install leaves there would last. Downloads read registry settings. */
export function sandboxPolicyFor(context: CommandContext, env: Variables, tmp: string): SandboxPolicy {
  const { role, checkout, repository, settings, worktrees, secrets, build } = context;
  // Downloads go to the throwaway home, where the user's read-only caches would be in their way.
  const host = hostPolicy(env, {
    registrySettings: downloads(role),
    packageCaches: settings.setup.length === 0 && !context.usesInstall && !context.linked.installed,
    network: hasNetwork(context),
  });
  return {
    ...host,
    writable: [],
    mounts: [
      ...checkout.mounts,
      { at: join(checkout.path, '.git'), source: checkout.gitDir, readOnly: role === 'install' },
      ...(build ? [{ at: build.mountPoint, source: build.folder }] : []),
    ],
    home: checkout.home,
    tmp,
    hiddenFolders: [
      ...host.hiddenFolders,
      repository.paths.commonDir,
      cacheFolder(),
      ...worktrees,
      ...secrets.filter(isFolder),
    ],
    hiddenFiles: [...host.hiddenFiles, ...secrets],
    readable: [
      ...host.readable,
      ...pathsNamedBy(settings.env, env),
      ...checkout.readable,
      ...(checkout.pythonFolder ? [checkout.pythonFolder] : []),
    ],
  };
}

const isFolder = (path: string) => Boolean(statSync(path, { throwIfNoEntry: false })?.isDirectory());

/** A variable that the contract passes on is of no use if what it names is hidden. */
const pathsNamedBy = (names: string[], env: Variables) =>
  names.flatMap((name) => env[name]?.split(delimiter) ?? []).filter((path) => isAbsolute(path));
